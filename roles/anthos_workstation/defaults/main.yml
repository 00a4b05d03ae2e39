# Where the tools come from. An empty version of Docker means the newest.
anthos_docker_version: 19.03.13
anthos_docker_url: >-
  https://download.docker.com/linux/{{ ansible_facts.distribution | lower
  if ansible_facts.os_family == 'Debian' else 'centos' }}
anthos_docker_key_url: "{{ anthos_docker_url }}/gpg"
anthos_gcloud_package: google-cloud-sdk
anthos_gcloud_url: https://packages.cloud.google.com/{{ 'apt' if ansible_facts.os_family == 'Debian' else 'yum' }}
anthos_gcloud_key_url: >-
  {{ anthos_gcloud_url }}/doc/{{ 'apt-key.gpg' if ansible_facts.os_family == 'Debian' else 'rpm-package-key.gpg' }}
anthos_kubectl_version: v1.20.9
anthos_kubectl_url: https://dl.k8s.io/release/{{ anthos_kubectl_version }}/bin/linux/amd64/kubectl
# gcloud fetches a gs:// address, and get_url any other.
anthos_bmctl_url: gs://anthos-baremetal-release/bmctl/{{ anthos_version }}/linux-amd64/bmctl
