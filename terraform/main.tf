# Hands machines to prov. docs/terraform.md is the manual.

terraform {
  required_version = ">= 1.8"
}

resource "terraform_data" "play" {
  # A play that fails halfway must still be undone on destroy.
  depends_on = [terraform_data.destroy]

  triggers_replace = {
    inputs   = "${sha256(local.plays_files.playbook)}${local.unknown_if_drifted}"
    files    = sha256(jsonencode(local.file_hashes))
    triggers = var.triggers
  }

  provisioner "local-exec" {
    # Terraform kills its child outright when it is interrupted. "|| exit" keeps the shell as
    # that child, so that prov can stop its commands on the hosts.
    command = "\"$PROV\" play --from-env PROV_PLAYS || exit"

    # One sensitive value here would hide all of the output. One variable holds 128 KiB, and a
    # character takes up to four bytes.
    environment = merge({ PROV = nonsensitive(sensitive(var.program)) }, {
      for i, part in chunklist(regexall(".{1,1000}", nonsensitive(local.plays_files.playbook)), 30) :
      (i == 0 ? "PROV_PLAYS" : "PROV_PLAYS_PART_${i}") => join("", part)
    })
  }
}
