- hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - hetzner_vswitch:
        name: "{{ vswitch_name }}"
        vlan: "{{ vswitch_vlan }}"
        servers: "{{ servers | default(omit) }}"
        state: "{{ state | default('present') }}"
