- hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - hetzner_vswitch_info:
        name: "{{ vswitch_name }}"
        vlan: "{{ vswitch_vlan }}"
      register: vswitch
    - set_stats:
        data: {id: "{{ vswitch.id }}"}
        aggregate: false
