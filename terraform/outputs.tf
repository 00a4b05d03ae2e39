output "id" {
  description = "Known once the play has succeeded, and new each time that it plays."
  value       = terraform_data.play.id
}
