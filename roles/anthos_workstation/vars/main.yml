anthos_docker_packages: [docker-ce, docker-ce-cli]
anthos_other_tools: >-
  {{ [anthos_gcloud_package] + (['iptables', 'python3'] if ansible_facts.os_family == 'RedHat' else []) }}
anthos_docker_pin: >-
  {{ '' if not anthos_docker_version
  else ('=5:' if ansible_facts.os_family == 'Debian' else '-') ~ anthos_docker_version ~ '*' }}
anthos_bmctl_version_pattern: 'bmctl version: {{ anthos_version | regex_escape }}(-|,|\s|$)'
# ssh refuses a key with CRLF, or without a final newline.
anthos_ssh_key_text: "{{ anthos_ssh_private_key.strip().splitlines() | join('\n') }}\n"
