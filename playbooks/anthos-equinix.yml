# Makes the machines, addresses and keys for an Anthos cluster, then the cluster. See docs/anthos.md.
- name: Order everything at Equinix Metal and Google Cloud
  hosts: localhost
  gather_facts: false
  roles: [anthos_equinix]

- name: Wait for the devices
  hosts: control_plane:workers
  any_errors_fatal: true
  gather_facts: false
  roles: [anthos_settings]
  tasks:
    - name: Wait until SSH works
      ansible.builtin.wait_for_connection:
        timeout: "{{ anthos_wait_timeout }}"

- import_playbook: anthos.yml
