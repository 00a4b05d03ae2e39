# A network with an IPv4 and an IPv6 subnet, in the cloud that OS_CLOUD or the OS_ variables name.
#
#   prov play playbooks/openstack.yml -i localhost, [-e state=absent]
- name: A private network
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    state: present
  tasks:
    - name: The network, whose removal takes its subnets along
      openstack_network:
        name: backend
        mtu: 1400
        tags: [example]
        state: "{{ state }}"
      register: backend

    - name: Its subnets
      openstack_subnet:
        name: "{{ item.name }}"
        network: "{{ backend.id }}"
        cidr: "{{ item.cidr }}"
        dns_nameservers: "{{ item.dns }}"
        tags: [example]
      loop:
        - {name: backend-v4, cidr: 10.0.1.0/24, dns: [10.0.0.53, 10.0.0.54]}
        - {name: backend-v6, cidr: "fd00:0:0:1::/64", dns: ["fd00::53"]}
      when: state == "present"
