# A Helm release on one cluster. It needs TMC_ENDPOINT, and either VMW_CLOUD_API_TOKEN or
# OIDC_ISSUER, TMC_SM_USERNAME and TMC_SM_PASSWORD.
#
#   prov play playbooks/tanzu.yml -e cluster=edge1
#   prov play playbooks/tanzu.yml -e cluster=edge1 -e state=absent
- name: Run a cache through Tanzu Mission Control
  hosts: localhost
  gather_facts: false
  vars:
    cluster: edge1
    state: present
    poll_interval: 5
  tasks:
    - name: Turn the Helm feature on
      tmc_helm_feature:
        cluster: "{{ cluster }}"
        poll_interval: "{{ poll_interval }}"
      when: state == 'present'

    - name: Manage the release
      tmc_helm_release:
        cluster: "{{ cluster }}"
        namespace: apps
        name: cache
        repository_type: HELM
        repository_name: charts
        repository_namespace: repos
        chart: redis
        version: 1.2.3
        values:
          replicas: 2
        labels:
          team: ops
        state: "{{ state }}"
        poll_interval: "{{ poll_interval }}"
