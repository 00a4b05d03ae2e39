class FilterModule:
    def filters(self):
        return {"only_in_python": str}
