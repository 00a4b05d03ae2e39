# For https://pre-commit.com: see docs/validate.md.
- id: prov-validate
  name: prov validate
  description: Find what would break a run of the playbooks or roles in `args`. prov must be on the PATH.
  entry: prov validate
  args: [site.yml]
  language: system
  # Any file may be a template, an inventory or a source, and only whole playbooks can be checked.
  pass_filenames: false
  always_run: true
