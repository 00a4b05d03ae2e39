# A private network between dedicated servers. It needs HROBOT_API_USER and HROBOT_API_PASSWORD.
#
#   prov play playbooks/hetzner.yml -e '{"servers": [1501, 1502]}'
#   prov play playbooks/hetzner.yml -e state=absent
- name: Connect servers through a vSwitch
  hosts: localhost
  gather_facts: false
  vars:
    state: present
    servers: [1501, 1502]
    poll_interval: 10
  tasks:
    - name: Make the vSwitch, with exactly these servers
      hetzner_vswitch:
        name: edge
        vlan: 4050
        servers: "{{ servers }}"
        state: "{{ state }}"
        poll_interval: "{{ poll_interval }}"
      register: edge

    - name: Show what the servers need
      debug:
        msg: "vSwitch {{ edge.id }}: use VLAN {{ edge.vlan }} with MTU 1400"
      when: state == 'present'
