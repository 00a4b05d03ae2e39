- name: Ask first
  when: not anthos_confirm_destroy | default(false) | bool and not ansible_check_mode
  run_once: true
  block:
    - name: Ask for the cluster's name
      ansible.builtin.pause:
        prompt: "This destroys {{ anthos_name }} and all its data. To go on, type its name"
      register: anthos_answer

    - name: Stop unless it was given
      ansible.builtin.assert:
        that: anthos_answer.user_input | default('') | trim == anthos_name
        fail_msg: Nothing was destroyed. To destroy without the question, pass -e anthos_confirm_destroy=true
        quiet: true
