# Undoes anthos-equinix.yml. Give it the same variables.
- name: Destroy the cluster and all that was ordered for it
  hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: anthos_equinix, tasks_from: remove}
