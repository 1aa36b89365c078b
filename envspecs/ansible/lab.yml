# Collects each PC's detection. Given a bundle, it also deploys and verifies it. See docs/labs.md.
#   ansible-playbook -i inventory.yml lab.yml
#   ansible-playbook -i inventory.yml lab.yml -e gpuenv_bundle=course.zip
#   ansible-playbook -i inventory.yml lab.yml -e gpuenv_check=course.lock    (changes nothing)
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
    locked: "{{ lock.stdout | from_yaml }}"
    env_keys: "{{ locked.stacks | map(attribute='env', default='') | select | unique | list }}"
    in_lock: "{{ ([locked.name ~ '-' if locked.name else ''] | product(env_keys) | map('join') | list) or [locked.name] }}"
    given: "{{ gpuenv_envs | default(in_lock) }}"
    names: "{{ ([given | from_yaml] | flatten if given is string else given) | select | map('string') | list }}"
    system: "{{ 'windows' if windows else 'linux' }}"
  tasks:
    - name: Refuse a dry run
      ansible.builtin.fail:
        msg: This playbook has no --check. To check the PCs and change nothing, give -e gpuenv_check=course.lock.
      when: ansible_check_mode
      any_errors_fatal: true

    - name: Prepare a check
      when: gpuenv_check is defined
      any_errors_fatal: true
      run_once: true
      block:
        - name: Refuse to deploy as well
          ansible.builtin.fail:
            msg: gpuenv_check changes nothing, so leave out gpuenv_bundle.
          when: gpuenv_bundle is defined

        - name: Read the lock, which may be in a bundle
          ansible.builtin.command:
            argv:
              - "{{ ansible_playbook_python }}"
              - -c
              - |
                import pathlib, sys, zipfile
                file = pathlib.Path(sys.argv[1])
                file = zipfile.Path(file) if zipfile.is_zipfile(file) else file
                file = file / "lock.yml" if file.is_dir() else file
                text = file.read_bytes() if file.is_file() else b""
                sys.stdout.buffer.write(text) if b"\nstacks:" in text else sys.exit(sys.argv[1] + " is no lock or bundle.")
              - "{{ [started_in, gpuenv_check | expanduser] | path_join }}"
            expand_argument_vars: false
          register: lock
          changed_when: false
          delegate_to: localhost
          vars: {ansible_become: false}

        - name: Stop without an env's name
          ansible.builtin.fail:
            msg: The lock names no env. Give its name on the PCs, as in -e gpuenv_envs=course.
          when: not names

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

    - name: Check
      when: gpuenv_check is defined
      block:
        - name: Check on this system
          ansible.builtin.include_tasks: "{{ system }}-check.yml"
      rescue:
        - name: Note that the check failed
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
