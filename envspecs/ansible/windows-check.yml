# These tasks need the ansible.windows collection. They have not been run against a Windows PC.
- name: Look for the lab's gpuenv
  ansible.windows.win_stat:
    path: "{{ home }}/bin/gpuenv.exe"
  register: program

- name: Compare the envs with the lock
  when: program.stat.exists
  block:
    - name: Make a temporary file
      ansible.windows.win_tempfile:
      register: copy
      changed_when: false

    - name: Put the lock in it
      ansible.windows.win_copy:
        content: "{{ lock.stdout }}\n"
        dest: "{{ copy.path }}"
      changed_when: false

    - name: Verify each env
      ansible.windows.win_command:
        argv: ["{{ home }}/bin/gpuenv.exe", verify, "{{ item }}", --level, "{{ level }}", --lock, "{{ copy.path }}", --json]
      environment: "{{ variables }}"
      loop: "{{ names }}"
      register: audited
      changed_when: false
  always:
    - name: Delete the file
      ansible.windows.win_file:
        path: "{{ copy.path }}"
        state: absent
      when: copy.path is defined
      changed_when: false
