# drift/ is this module with drift.tf in place of this file. It stands apart because Terraform
# installs a provider even for a data source that is not used.

locals {
  unknown_if_drifted = ""
}
