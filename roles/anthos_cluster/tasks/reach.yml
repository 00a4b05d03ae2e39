# Short tries, with a look at bmctl before each, so that its failure ends this wait too.
- name: See that bmctl has not failed
  anthos_cluster:
    name: "{{ anthos_name }}"
    directory: "{{ anthos_directory }}"
    state: attached
    wait: false

- name: Try the VIP from another host
  ansible.builtin.wait_for:
    host: "{{ anthos_control_plane_vip }}"
    port: "{{ anthos_port }}"
    timeout: "{{ anthos_poll_interval }}"
    connect_timeout: "{{ anthos_poll_interval }}"
  delegate_to: "{{ anthos_hosts | last }}"
  register: anthos_reach
  failed_when: false

- name: Count the tries
  ansible.builtin.set_fact:
    anthos_tries: "{{ anthos_tries | default(0) + 1 }}"

- name: Try again
  when: anthos_reach.state is not defined
  block:
    - name: Give up on the VIP
      ansible.builtin.fail:
        msg: >-
          {{ anthos_hosts | last }} does not reach {{ anthos_control_plane_vip }}:{{ anthos_port }}.
          See the log of kube-vip on {{ inventory_hostname }}. {{ anthos_reach.msg | default('') }}
      when: anthos_tries >= [anthos_retries, 200] | min

    - name: Go round
      ansible.builtin.include_tasks: reach.yml
