anthos_ccm_version: v3.3.0
anthos_ccm_url: >-
  https://github.com/equinix/cloud-provider-equinix-metal/releases/download/{{ anthos_ccm_version }}/deployment.yaml
# More keys of its config, such as metro, localASN and bgpPass.
anthos_ccm_config: {}
