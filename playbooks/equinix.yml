# A project with BGP, a reserved address and six servers. It needs METAL_AUTH_TOKEN.
# Equinix ended its Metal service on 2026-06-30, so METAL_API_URL must name something that speaks its API.
#
#   prov play playbooks/equinix.yml -e key_file=~/.ssh/id_ed25519.pub
#   prov play playbooks/equinix.yml --tags remove
- name: Rent servers
  hosts: localhost
  gather_facts: false
  vars:
    key_file: ~/.ssh/id_ed25519.pub
    poll_interval: 10
    servers:
      - {hostname: cp-1}
      - {hostname: cp-2}
      - {hostname: cp-3}
      - {hostname: worker-1, plan: m3.large.x86}
      - {hostname: worker-2, plan: m3.large.x86}
      - {hostname: worker-3, plan: m3.large.x86}
  module_defaults:
    group/equinix.cloud.metal:
      poll_interval: "{{ poll_interval }}"
  tasks:
    - name: Make the project
      equinix_project:
        name: lab
        bgp_config: {deployment_type: local, asn: 65000}
      register: lab

    - name: Add the key before the devices that get it
      equinix_ssh_key:
        project_id: "{{ lab.id }}"
        label: lab
        key: "{{ lookup('file', key_file) }}"

    - name: Reserve an address
      equinix_reserved_ip:
        project_id: "{{ lab.id }}"
        metro: ny
        details: lab ingress

    - name: Order all devices, then wait for them together
      equinix_device:
        project_id: "{{ lab.id }}"
        metro: ny
        plan: c3.small.x86
        operating_system: ubuntu_20_04
        userdata: |
          #!/bin/sh
          swapoff -a
        devices: "{{ servers }}"
      register: made

    - name: Let each announce the address
      equinix_bgp_session:
        device_id: "{{ item.id }}"
      loop: "{{ made.devices }}"
      loop_control: {label: "{{ item.hostname }}"}

    - name: Add them to the inventory, for the plays that follow
      add_host:
        name: "{{ item.hostname }}"
        groups: metal
        ansible_host: "{{ item.access_public_ipv4 }}"
        ansible_user: root
        private_address: "{{ item.access_private_ipv4 }}"
      loop: "{{ made.devices }}"
      loop_control: {label: "{{ item.hostname }}"}
      changed_when: false

    - name: Give it all back
      tags: [never, remove]
      block:
        - name: Find the project
          equinix_project: {name: lab}
          check_mode: true
          changed_when: false
          register: lab

        - name: Remove the devices
          equinix_device:
            project_id: "{{ lab.id }}"
            devices: "{{ servers }}"
            state: absent
          when: lab.id != '(not yet known)'

        - name: Release the address
          equinix_reserved_ip:
            project_id: "{{ lab.id }}"
            details: lab ingress
            state: absent
          when: lab.id != '(not yet known)'

        - name: Remove the project
          equinix_project: {name: lab, state: absent}
