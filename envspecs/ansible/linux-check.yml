- name: Look for the lab's gpuenv
  ansible.builtin.stat:
    path: "{{ home }}/bin/gpuenv"
  register: program

- name: Compare the envs with the lock
  when: program.stat.exists
  ansible.builtin.shell: |
    lock=$(mktemp) || exit
    trap 'rm -f "$lock"' EXIT
    cat >"$lock" && "$GPUENV_HOME/bin/gpuenv" verify {{ item | quote }} --level {{ level | quote }} --lock "$lock" --json
  args:
    stdin: "{{ lock.stdout }}"
  environment: "{{ variables }}"
  loop: "{{ names }}"
  register: audited
  changed_when: false
