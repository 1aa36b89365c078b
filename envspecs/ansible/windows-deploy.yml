# These tasks need the ansible.windows collection. They have not been run against a Windows PC.
- name: See whether the PC has this bundle
  ansible.windows.win_stat:
    path: "{{ unpacked }}/{{ source.stat.checksum }}.unpacked"
  register: stamp

- name: Bring the bundle
  when: not stamp.stat.exists
  block:
    - name: Delete an earlier one
      ansible.windows.win_file:
        path: "{{ unpacked }}"
        state: absent

    - name: Make the folder
      ansible.windows.win_file:
        path: "{{ unpacked }}"
        state: directory

    - name: Copy the bundle
      ansible.windows.win_copy:
        src: "{{ bundle }}"
        dest: "{{ unpacked }}/bundle.zip"

    - name: Unpack it, with the tar.exe of Windows 10 and later
      ansible.windows.win_command:
        argv: [tar.exe, -xf, bundle.zip]
        chdir: "{{ unpacked }}"

    - name: Delete the copy
      ansible.windows.win_file:
        path: "{{ unpacked }}/bundle.zip"
        state: absent

    - name: Mark it as whole
      ansible.windows.win_file:
        path: "{{ unpacked }}/{{ source.stat.checksum }}.unpacked"
        state: touch

- name: Install the env
  ansible.windows.win_command:
    argv: "{{ ['cmd.exe', '/d', '/c', 'install.bat'] + create_options }}"
    chdir: "{{ unpacked }}"
  environment: "{{ variables }}"
  register: created
  changed_when: created.rc == 0 and (created.stdout | from_json).changed

- name: Repair it
  ansible.windows.win_command:
    argv: ["{{ home }}/bin/gpuenv.exe", doctor, "{{ item }}", --fix, --json]
  environment: "{{ variables }}"
  loop: "{{ prefixes }}"
  register: repaired
  when: gpuenv_repair | default(false) | bool
  changed_when: repaired.rc in [0, 4] and (repaired.stdout | from_json).changed
  failed_when: repaired.rc not in [0, 4]

- name: Verify it
  ansible.windows.win_command:
    argv: ["{{ home }}/bin/gpuenv.exe", verify, "{{ item }}", --level, "{{ level }}", --json]
  environment: "{{ variables }}"
  loop: "{{ prefixes }}"
  register: verified
  changed_when: false
