# Makes the machines, addresses and keys for an Anthos cluster, then the cluster. See docs/anthos.md.
- name: Plan the devices
  hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: anthos_equinix, tasks_from: plan}

- name: Check the cluster before anything is paid for
  hosts: control_plane:workers
  connection: local
  any_errors_fatal: true
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: anthos_settings, tasks_from: check}
    - ansible.builtin.import_role: {name: anthos_cluster, tasks_from: bmctl}
      vars: {anthos_step: Check the address ranges, anthos_state: checked, anthos_gcp_project: not-yet-known}
      when: inventory_hostname == anthos_workstation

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
