- name: See whether the PC has this bundle
  ansible.builtin.stat:
    path: "{{ unpacked }}/{{ source.stat.checksum }}.unpacked"
  register: stamp

- name: Bring the bundle
  when: not stamp.stat.exists
  block:
    - name: Delete an earlier one
      ansible.builtin.file:
        path: "{{ unpacked }}"
        state: absent

    - name: Make the folder
      ansible.builtin.file:
        path: "{{ unpacked }}"
        state: directory
        mode: "0755"

    - name: Copy the bundle
      ansible.builtin.copy:
        src: "{{ bundle }}"
        dest: "{{ unpacked }}/bundle.zip"
        mode: "0644"

    - name: Find Ansible's Python, since unzip may be missing
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", python]

    - name: Unpack it
      ansible.builtin.command:
        argv: ["{{ ansible_facts.python.executable }}", -m, zipfile, -e, bundle.zip, .]
        chdir: "{{ unpacked }}"

    - name: Delete the copy
      ansible.builtin.file:
        path: "{{ unpacked }}/bundle.zip"
        state: absent

    - name: Mark it as whole
      ansible.builtin.file:
        path: "{{ unpacked }}/{{ source.stat.checksum }}.unpacked"
        state: touch
        mode: "0644"

- name: See whether the bundle's gpuenv takes --shared, since an earlier one shares unasked
  ansible.builtin.slurp:
    src: "{{ unpacked }}/install.sh"
  register: script

- name: Install the env
  vars:
    sharing: "{{ ['--shared'] if '--shared' in script.content | b64decode else [] }}"
  ansible.builtin.command:
    argv: "{{ ['sh', unpacked ~ '/install.sh'] + sharing + create_options }}"
    expand_argument_vars: false
  environment: "{{ variables }}"
  register: created
  changed_when: created.rc == 0 and (created.stdout | from_json).changed

- name: Repair it
  ansible.builtin.command:
    argv: ["{{ home }}/bin/gpuenv", doctor, "{{ item }}", --fix, --json]
    expand_argument_vars: false
  environment: "{{ variables }}"
  loop: "{{ prefixes }}"
  register: repaired
  when: gpuenv_repair | default(false) | bool
  changed_when: repaired.rc in [0, 4] and (repaired.stdout | from_json).changed
  failed_when: repaired.rc not in [0, 4]

- name: Verify it
  ansible.builtin.command:
    argv: ["{{ home }}/bin/gpuenv", verify, "{{ item }}", --level, "{{ level }}", --json]
    expand_argument_vars: false
  environment: "{{ variables }}"
  loop: "{{ prefixes }}"
  register: verified
  changed_when: false
