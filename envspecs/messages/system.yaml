# What shells and the operating system print, and the marks that tell the systems apart.
format: 1
messages:
  illegal-instruction:
    forms: |
      illegal (?:hardware )?instruction(?! was encountered)
        Kali Linux 2018.2, TensorFlow 1.14; on import: Illegal Instruction
      sigill\b
        Thread 1 "python3" received signal SIGILL, Illegal instruction.
      code:? (?:-1073741795|3221225501)
        ImportError: DLL load failed with error code -1073741795
      exit(?:ed with)? (?:code|status):? \(?132\b
        trainer exited with code 132
      instruction non permise
        Instruction non permise (core dumped)
      ltiger maschinenbefehl
        Ungültiger Maschinenbefehl (Speicherabzug geschrieben)
      非法指令
        非法指令 (核心已转储)
  only-illegal:  # the whole text, so it isn't about some other program
    forms: |
      ^illegal instruction[^\n]{0,20}\n$
        Illegal instruction (core dumped)
  old-processor:  # families of which most lack AVX
    forms: |
      pentium
        Processor: Intel(R) Pentium(R) CPU N4200 @1.10GHz
      common kvm processor
        model name : Common KVM processor
      fpu vme (?:(?!avx).){1,1200}lahf_lm
        flags : fpu vme de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 clflush dts acpi mmx fxsr sse sse2 ss ht tm pbe syscall nx lm constant_tsc arch_perfmon pebs bts rep_good nopl cpuid aperfmperf pni dtes64 monitor ds_cpl vmx est tm2 ssse3 cx16 xtpr pdcm sse4_1 xsave lahf_lm
      celeron
        model name : Intel(R) Celeron(R) N4000 CPU @ 1.10GHz
      qemu virtual cpu
        model name : QEMU Virtual CPU version 2.5+
  new-processor:
    forms: |
      core(?:\(tm\))? i[3579]-\d{4}
        CPU model: Intel Core i7-8700 CPU @ 3.2GHz
      amd ryzen
        model name : AMD Ryzen 7 3700X 8-Core Processor
  host-exhausted:
    forms: |
      too many open files
        OSError: [Errno 24] Too many open files
      no space left on device
        OSError: [Errno 28] No space left on device
  raised:
    forms: |
      dumped
        [1] 1137466 illegal hardware instruction (core dumped) python kohya_gui.py --help
      segmentation fault
        Data corruption or segmentation faults may occur if the application continues.
  last-words:
    forms: |
      check failed: [^\n]
        Check failed: stream->parent()->GetConvolveAlgorithms(&algorithms)
      (?:aborted|segmentation fault) \(core dumped\)
        Segmentation fault (core dumped)
  visible-devices:
    forms: |
      cuda_visible_devices'?\]? ?= ?'([\w, -]{0,80})'
        >>> os.environ["CUDA_VISIBLE_DEVICES"] = ''
      cuda_visible_devices=(-?\d[\d,]{0,40}|nodevfiles|none|(?=\s))
        CUDA_VISIBLE_DEVICES=0 USE_MODELSCOPE_HUB=1 python src/webui.py
  search-path:
    forms: |
      path=([a-z]:\\[^\n]{1,4000})
        PATH=C:\Windows\system32;C:\Windows
  no-driver:
    forms: |
      kernel driver in use: nouveau
        Kernel driver in use: nouveau
  in-a-job:  # a cluster shows a job only the cards that it asked for
    forms: |
      #sbatch
        #SBATCH --partition=gpu
  windows:
    forms: |
      \.dll\b
        load dynamic library 'cudnn64_7.dll'; dlerror: cudnn64_7.dll not found
      :\\{1,2}users
        info 14:02:11.482: Execute Cell 6 c:\Users\mirela\nb\leaves.ipynb
      :\\{1,2}program
        CUDA_PATH_V8_0: C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v8.0
      dll load failed
        ImportError: DLL load failed: The specified module could not be found.
      \bwddm\b
        | 0 NVIDIA GeForce RTX 4050 ... WDDM | 00000000:01:00.0 Off | N/A |
  linux:
    forms: |
      \.so\.\d
        ImportError: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found
      /home/
        INFO:root:reading settings from /home/noor/speech/settings.json
      ubuntu
        Ubuntu 22.04, @tensorflow/tfjs-node-gpu 4.19.0; the GPU isn't used.
  wsl:
    forms: |
      wsl2?\b
        - OS: Windows 11 + WSL2 Ubuntu 22.04
      /usr/lib/wsl
        /usr/lib/wsl/lib/libcuda.so.1
      microsoft-standard
        Linux pc 5.15.167.4-microsoft-standard-WSL2
  arm:
    forms: |
      aarch64-linux-gnu
        /usr/lib/aarch64-linux-gnu/libcudnn.so.8
      linux\w{0,12}[-_]aarch64
        tensorflow-2.13.1-cp38-cp38-manylinux_2_17_aarch64.whl
      -tegra\b
        Linux nano 4.9.253-tegra
  mac:
    forms: |
      on darwin
        [Clang 14.0.6 ] on darwin
      \.dylib\b
        Library not loaded: @rpath/libcudart.8.0.dylib
