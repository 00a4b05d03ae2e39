# Replacing a resource runs its destroy command too. So this one is only ever updated in place, and
# exists even without a destroy_playbook: taking that away must not play it.
#
# A destroy command can read only its own resource, and `input` is the only attribute that changes
# in place. But plans print its copy, `output`, in clear however sensitive it is. So `input` holds
# the plays file enciphered, and the key is in `triggers_replace`, which plans do hide. This keeps
# secrets out of plans and logs. It does not protect the state, which has both.

resource "terraform_data" "key" {
  triggers_replace = sensitive(uuid())

  lifecycle {
    ignore_changes = [triggers_replace]
  }
}

locals {
  key      = nonsensitive(sensitive(terraform_data.key.triggers_replace))
  plain    = var.destroy_playbook == null ? "" : nonsensitive(local.plays_files.destroy)
  alphabet = split("", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=")
  places   = { for place, letter in local.alphabet : letter => place }

  # Each letter of the Base64 text is shifted by a hash of the key, the nonce and its position.
  nonce = substr(sha256("${local.plain}${local.key}"), 0, 32)
  sealed = join("", [
    for i, letter in split("", base64encode(local.plain)) :
    local.alphabet[(local.places[letter] + parseint(substr(sha256("${local.key}${local.nonce}${i}"), 0, 8), 16)) % 65]
  ])
}

resource "terraform_data" "destroy" {
  triggers_replace = sensitive(local.key)

  input = {
    program  = var.program
    alphabet = join("", local.alphabet)
    nonce    = local.nonce
    sealed   = local.sealed
  }

  provisioner "local-exec" {
    when    = destroy
    command = "[ -z \"$PROV_PLAYS\" ] || \"$PROV\" play --from-env PROV_PLAYS || exit"

    environment = {
      PROV = nonsensitive(sensitive(self.input.program))
      PROV_PLAYS = nonsensitive(sensitive(base64decode(join("", [
        for i, letter in split("", self.input.sealed) :
        substr(self.input.alphabet, (
          length(split(letter, self.input.alphabet)[0]) + 65
          -parseint(substr(sha256("${self.triggers_replace}${self.input.nonce}${i}"), 0, 8), 16) % 65
        ) % 65, 1)
      ]))))
    }
  }
}
