# A Hetzner vSwitch. It needs prov on PATH, and HROBOT_API_USER and HROBOT_API_PASSWORD.
variable "name" { default = "edge" }
variable "vlan" { default = 4050 }
variable "servers" { type = list(string) }

locals {
  vswitch = { vswitch_name = var.name, vswitch_vlan = var.vlan }
}

# Only another name or VLAN replaces this, so a change of servers cancels nothing.
resource "terraform_data" "vswitch" {
  triggers_replace = local.vswitch

  provisioner "local-exec" {
    when        = destroy
    command     = "prov play vswitch.yml -i localhost, --stream -e \"$VARS\" -e state=absent"
    environment = { VARS = jsonencode(self.triggers_replace) }
  }
}

resource "terraform_data" "servers" {
  triggers_replace = [terraform_data.vswitch.id, var.servers]

  provisioner "local-exec" {
    command     = "prov play vswitch.yml -i localhost, --stream -e \"$VARS\""
    environment = { VARS = jsonencode(merge(local.vswitch, { servers = var.servers })) }
  }
}

data "external" "vswitch" {
  program    = ["prov", "external", "id.yml", "-i", "localhost,"]
  query      = local.vswitch
  depends_on = [terraform_data.servers]
}

output "id" { value = data.external.vswitch.result.id }
