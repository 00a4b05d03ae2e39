# Plays again when `prov plan` finds changes. The other files here are links to the module above,
# so the resources keep their addresses, and a change of `source` plays nothing.

terraform {
  required_providers {
    external = { source = "hashicorp/external" }
  }
}

variable "drift_key_file" {
  description = "A secret file that is not in the state, such as a private key. It enciphers the inputs there."
  type        = string

  validation {
    condition     = try(length(filebase64(pathexpand(var.drift_key_file))), 0) >= 44
    error_message = "drift_key_file must be a file of 32 bytes or more. Make one with `openssl rand -hex 32`."
  }
}

# A data source's query is kept in the state, so it is enciphered with a key that is not. Each run
# of 60 letters of the Base64 text is a number, to which as many bytes of a hash of the key, the
# nonce and its position are added, without the last carry. src/cli/drift_query.c undoes this.
locals {
  drift_key   = filesha256(pathexpand(var.drift_key_file))
  drift_text  = local.fits ? base64encode(nonsensitive(local.plays_files.playbook)) : ""
  drift_nonce = sha256("${local.drift_key} ${local.drift_text}")

  letter_codes = {
    for i, code in concat(range(65, 91), range(97, 123), range(48, 58), [43, 47, 61]) :
    local.alphabet[i] => format("%x", code)
  }
  drift_runs = [
    for run in regexall(".{1,60}", local.drift_text) :
    join("", [for letter in split("", run) : local.letter_codes[letter]])
  ]

  # A sum has only as many bits as its longer operand, so the leading 10 makes room for the carry.
  drift_sealed = join(" ", [
    for i, run in local.drift_runs : substr(format("%x",
      parseint("10${run}", 16) + parseint(substr(sha512("${local.drift_key}${local.drift_nonce}${i}"), 0, length(run)), 16)
    ), -length(run), -1)
  ])
}

data "external" "drift" {
  # A host that does not answer at once is not waited for.
  program = [nonsensitive(sensitive(var.program)), "plan", "-", "--drift", "--wait", "0"]

  query = sensitive({
    key_file = abspath(pathexpand(var.drift_key_file))
    nonce    = local.drift_nonce
    sealed   = local.drift_sealed
    # While this is unknown, as when a machine is replaced, no host is asked.
    triggers = sha256(jsonencode(var.triggers))
  })
}

# Always empty in the end. An unknown trigger replaces the play, and the state is then as it was
# before the drift, so the next plan has nothing to undo.
locals {
  unknown_if_drifted = data.external.drift.result.drifted == "true" ? substr(timestamp(), 0, 0) : ""
}

check "drift" {
  assert {
    condition     = data.external.drift.result.drifted == "false"
    error_message = "Before this apply, the hosts differ from ${var.playbook}:\n${data.external.drift.result.changes}"
  }
  assert {
    condition     = data.external.drift.result.complete == "true"
    error_message = "Before this apply, prov could not check everything for drift:\n${data.external.drift.result.failures}"
  }
}
