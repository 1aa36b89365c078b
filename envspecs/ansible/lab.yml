# Collects each PC's detection. Given a bundle, it also deploys and verifies it. See docs/labs.md.
#   ansible-playbook -i inventory.yml lab.yml
#   ansible-playbook -i inventory.yml lab.yml -e gpuenv_bundle=course.zip
- name: Look after the PCs
  hosts: all
  gather_facts: false
  vars:
    windows: "{{ ansible_connection | default('') in ['winrm', 'psrp'] or ansible_shell_type | default('') in ['cmd', 'powershell'] }}"
    home: "{{ gpuenv_home | default('C:/Program Files/gpuenv' if windows else '/opt/gpuenv') }}"
    variables: "{{ gpuenv_environment | default({}) | combine({'GPUENV_HOME': home}) }}"
    started_in: "{{ lookup('ansible.builtin.env', 'PWD') }}"
    bundle: "{{ [started_in, gpuenv_bundle | expanduser] | path_join }}"
    machines: "{{ [started_in, gpuenv_output | default('.') | expanduser, 'machines'] | path_join }}"
    unpacked: "{{ home }}/ansible-bundle"
    more: "{{ gpuenv_options | default([]) }}"  # -e gives a list as text
    create_options: "{{ ['--update', '--verify', 'none', '--json'] + ([more | from_yaml] | flatten if more is string else more) }}"
    level: "{{ gpuenv_level | default('kernels') }}"
    prefixes: "{{ (created.stdout | from_json).envs | default([created.stdout | from_json]) | map(attribute='prefix') | list }}"
    system: "{{ 'windows' if windows else 'linux' }}"
  tasks:
    - name: Refuse a dry run
      ansible.builtin.fail:
        msg: This playbook has no --check. Without gpuenv_bundle, it changes nothing on the PCs.
      when: ansible_check_mode
      any_errors_fatal: true

    - name: Reach the PC
      ansible.builtin.raw: echo reached  # PowerShell's echo must be given a word
      changed_when: false
      ignore_unreachable: true
      register: reached

    - name: Leave out a PC that is off
      ansible.builtin.meta: end_host
      when: reached is unreachable

    - name: Deploy and verify
      when: gpuenv_bundle is defined
      block:
        - name: Identify the bundle
          ansible.builtin.stat:
            path: "{{ bundle }}"
            follow: true
          register: source
          failed_when: false
          delegate_to: localhost
          run_once: true
          vars: {ansible_become: false}

        - name: Stop without one
          ansible.builtin.fail:
            msg: There is no bundle {{ bundle }}.
          when: source.stat.checksum is not defined

        - name: Deploy on this system
          ansible.builtin.include_tasks: "{{ system }}-deploy.yml"
      rescue:
        - name: Note what went wrong
          ansible.builtin.set_fact:
            trouble: "{{ ansible_failed_result.stderr | default('') or ansible_failed_result.msg | default('A task failed.') }}"

    - name: Collect
      block:
        - name: Detect on this system
          ansible.builtin.include_tasks: "{{ system }}-detect.yml"

        - name: Save the detection
          delegate_to: localhost
          vars: {ansible_become: false}
          block:
            - name: Make the folder
              ansible.builtin.file:
                path: "{{ machines }}"
                state: directory
              changed_when: false

            - name: Write the PC's file, which is JSON or nvidia-smi's output
              ansible.builtin.copy:
                content: "{{ detected.stdout }}\n"
                dest: "{{ machines }}/{{ inventory_hostname }}.txt"
              changed_when: false
      rescue:
        - name: Note that it failed
          ansible.builtin.set_fact:
            trouble: "{{ trouble | default(ansible_failed_result.stderr | default('') or ansible_failed_result.msg) }}"

- name: Gather the results
  hosts: all  # and not localhost, which --limit would leave out
  gather_facts: false
  vars:
    ansible_become: false
    output: "{{ [lookup('ansible.builtin.env', 'PWD'), gpuenv_output | default('.') | expanduser] | path_join }}"
    pcs: "{{ query('ansible.builtin.inventory_hostnames', ansible_limit | default('all')) }}"
  tasks:
    - name: Make one table
      run_once: true
      delegate_to: localhost
      block:
        - name: Judge each PC
          ansible.builtin.set_fact:
            rows: "{{ lookup('ansible.builtin.template', 'rows.json.j2') | from_json }}"

        - name: Make the folder
          ansible.builtin.file:
            path: "{{ output }}"
            state: directory
          changed_when: false

        - name: Write the table
          ansible.builtin.template:
            src: table.md.j2
            dest: "{{ output }}/gpuenv-results.md"
          changed_when: false

        - name: Write it for scripts
          ansible.builtin.copy:
            content: "{{ {'format': 1, 'pcs': rows} | to_nice_json }}\n"
            dest: "{{ output }}/gpuenv-results.json"
          changed_when: false

        - name: Show it
          ansible.builtin.debug:
            msg: "{{ lookup('ansible.builtin.template', 'table.md.j2').splitlines() }}"

    - name: Fail where a PC needs attention
      ansible.builtin.fail:
        msg: "{{ row.result }}: {{ row.note }}"
      vars:
        row: "{{ rows | selectattr('pc', 'eq', inventory_hostname) | first }}"
      when: not row.ok
