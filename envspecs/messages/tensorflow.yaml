# The messages that gpuenv reads in logs about TensorFlow itself: its import, its build and its release.
# The top of nvidia/messages.yaml says how to write one.
format: 1
messages:
  # Python stops.
  no-avx:
    means: [cpu-no-avx]
    forms: |
      library was compiled to use \S{1,12} instructions
      instructions, but these aren't available on your machine
      dll load failed with error code (?:3221225501|-1073741795)
  illegal-instruction:
    forms: |
      illegal (?:hardware )?instruction(?! was encountered)
      illegal operand
      caught illegal operation
      sigill\b
      code:? (?:-1073741795|3221225501)
      0xc000001d
      instruction non permise
      ltiger maschinenbefehl
      instrucci.n'? ilegal
      istruzione non consentita
      instru..o ilegal
      非法指令
      недопустимая инструкция
      exit(?:(?:ed|s) with)? (?:code|status):? \(?132\b
      trap invalid opcode
      잘못된 명령
      不正な命令
      不合法的(?:指令|命令)
      b..dna instrukcja
      ongeldige instructie
      ilegal instruction
  only-illegal:  # the whole text, so it isn't about some other program
    forms: |
      ^illegal instruction[^\n]{0,20}\n$
  old-processor:  # families of which most lack AVX
    forms: |
      celeron
      pentium
      core(?:\(tm\))? ?2 (?:duo|quad)
      phenom(?:\(tm\))? ii
      intel(?:\(r\))? atom
      qemu virtual cpu
      common kvm processor
      core(?:\(tm\))? i[357](?: cpu)?[ -](?:[mq] )?\d{3}[mq]{0,2}\b
      xeon(?:\(r\))?(?: cpu)? [elwx][357]\d{3}\b
      athlon(?:\(tm\))? (?:ii|64)
      fpu vme (?:(?!avx).){1,1200}lahf_lm
  new-processor:
    forms: |
      core(?:\(tm\))? i[3579]-\d{4}
      amd ryzen
      fpu vme .{1,1200}\bavx\b
  msvc:
    means: [msvc-runtime-missing]
    forms: |
      could not find (?:the dll\(s\) |module )?'?(?:msvcp|vcruntime)140
      windll\(build_info\.msvcp_dll_name\)
      by (?:downloading|installing) '?(?:microsoft|visual) c\+\+ (?:2015 )?redistributable.{1,200}from this url
      msvcp140(?:_1)?\.dll'? (?:was not found|not found|is missing)
      vcruntime140(?:_1)?\.dll'? (?:was not found|not found|is missing)
      failed to load (?:msvcp|vcruntime)140
      importerror: [^\n]{0,80}'msvcp140(?:_1)?\.dll
      msvcp140(?:_1)?\.dll'? (?:nicht gefunden|est introuvable|(?:auf dem computer )?fehlt)
      vcruntime140(?:_1)?\.dll'? (?:nicht gefunden|est introuvable|(?:auf dem computer )?fehlt)
      no se encontr. ?(?:msvcp|vcruntime)140
      (?:找不到|丢失) ?(?:msvcp|vcruntime)140
      could not find the dll\(s\) %r
      faulting module name: msvcp140
      api-ms-win-crt-[\w-]{1,30}\.dll'? (?:was not found|not found|is missing)
  dll-failed:
    forms: |
      dll load failed(?: while importing (\w{1,60}))?
      tensorflow_jni\.dll: can't find dependent libraries()
      unable to load (?:dll|shared library) '(?:lib)?tensorflow(?:\.dll)?'(?!.{0,400}\.(?:so|dylib)\b)()
      (?:could not be found|routine failed)\. \S{1,300}(?:tfjs_binding|deepspeech)\.node()
  runtime-failed:  # the last line of a failed import, often all that is pasted
    forms: |
      failed to load the native tensorflow runtime
  lacks-avx:
    forms: |
      (?:without|\bno|\bnon|lacks?|(?:\bnot|n't) (?:have|support))[ -]avx\b(?![2-])
  wrapper-missing:  # on Windows, an old release says this after its DLL has failed to load
    forms: |
      no module named '?_pywrap_tensorflow
  dll-not-started:  # Windows error 1114
    forms: |
      initiali[sz]ation routine failed
      dll-initialisierungsroutine
      routine d'initialisation d'une biblioth
      rutina de inicializaci
      rotina de inicializa
      routine di inizializzazione
      dll\)? ?初始化例程失败
      dll\)? ?初期化ルーチン
      dll 초기화 루틴
      инициализации библиотеки динамической
      winerror 1114
      dll load failed[^\n]{1,160}(?:ini[ct]iali[sz]|inizializ|inicjowan|initier|alustus|ba.latma|初始化|初期化|초기화|инициализ|ініціаліз)
  libstdcxx:
    means: [libstdcxx-too-old]
    forms: |
      glibcxx_[\d.]{1,10}'? not found
      cxxabi_[\d.]{1,10}'? not found
      version (?:glibcxx|cxxabi)_[\d.]{1,10} not defined in file
      undefined symbol: _zst28__throw_bad_array_new_length
      undefined symbol: _znst15__exception_ptr13exception_ptr
      libstdc\+\+\.so\.6: [^\n]{0,20}(?:glibcxx|cxxabi)_\d
  glibc:
    means: [glibc-too-old]
    forms: |
      glibc_2[\d.]{1,10}'? not found
  protobuf-4:
    means: [protobuf-mismatch]
    cap: protobuf<3.21
    forms: |
      descriptors cannot (?:not )?be created directly
      downgrade the protobuf package
      generated code is out of date and must be regenerated
      cannot immediately regenerate your protos
  protobuf:
    means: [protobuf-mismatch]
    forms: |
      compiled against version [\d.]{1,10} of the protocol buffer runtime
      cannot import name '?\w{1,40}'? from '?google\.protobuf
      module '?google\.(?:protobuf|_upb)[\w.]{0,40}'? has no attribute
      cannot import name '?(?:symbol_database|descriptor_pb2|descriptor_pool|runtime_version)\b
      protobuf gencode/runtime
      protobuf\.runtime_version\.versionerror
      unexpected keyword argument '?(?:serialized_options|syntax|including_default_value_fields)
      messagefactory'? object has no attribute '?getprototype
      requires version [\d.]{1,10} of the protocol buffer runtime
      couldn't build proto file into descriptor pool
      pyext import _message importerror
      couldn't find field google\.protobuf
      no module named '?(?:google\.)?protobuf
      google[\\/]protobuf[\\/][^\n]{1,150}\n(?:[^\n]{1,200}\n){1,2}(?:attribute|import|key)error
      _pb2\.py[^\n]{1,60}\n(?:[^\n]{1,900}\n){1,2}(?:type|attribute)error
      from google\.protobuf[\w.]{0,30} import \w{1,30}(?: as \w{1,30})? (?:\^{1,120} )?importerror(?!: \S{1,250} version '?(?:glibc|cxxabi))
      descriptor'? object has no attribute '?(?:label|_options|_serialized_options)
      descriptors should not be created directly
      expected bytes, descriptor found
      typeerror: bases must be types
      google\.protobuf\.pyext\.[\w.]{1,60}'? object has no attribute
      repeatedcomposite\w{0,30}'? object has no attribute '?append
      gencode [\d.]{3,12} runtime [\d.]{3,12}
      import symbol_database as _symbol_database.{1,600}no attribute 'default'
      google[\\/]protobuf[\\/][\w\\/]{1,60}\.py', line \d{1,5}, in (?:(?!file ').){1,200} attributeerror
      nonetype'? object has no attribute '?(?:message|enum)_types_by_name
      unexpected keyword argument '?(?:create_key|serialized_start|float_precision)
      __new__\(\) got an unexpected keyword argument '?file\b
      _internal_create_key'?\n
      symboldatabase'? object has no attribute
      descriptor_pool\.default\(\).{1,300}has no attribute '?default
      libprotobuf\.so[.\d]{0,12}: cannot open
      must be instance of same class: expected (\S{1,100}) got \1
      undefined symbol: _zn\w{0,3}6google8protobuf
  numpy-2:
    means: [numpy-mismatch]
    cap: numpy<2
    forms: |
      was removed in the numpy 2
      compiled using numpy 1\.x cannot be run
      _array_api not found
      modules will need time to support numpy 2
  numpy:
    means: [numpy-mismatch]
    forms: |
      numpy\._?core\._?(?:multiarray|umath|multiarray_umath) failed to import
      numpy(?<!warning: numpy)\.(?:dtype|ndarray|ufunc) (?:size changed|has the wrong size)
      module '?numpy(?:\.core)?'? has no attribute
      cannot import name '?\w{1,40}'? from '?numpy
      object arrays cannot be loaded when allow_pickle
      unable to avoid copy while creating an array
      numpy\.(?:core\.)?_dtypemeta'? object is not subscriptable
      module compiled against a[bp]i version
      cannot convert a symbolic (?:tf\.)?tensor \(\S{0,200}strided_slice\S{0,10} to a numpy array
      notimplementederror: cannot convert a symbolic tensor \(\S{0,200}(?:lstm|gru|rnn)
      no module named '?numpy\.(?:_core|core\._multiarray_umath)
      unable to convert function return value to a python type! the signature was (?:e )?\(\) -> handle
      was a deprecated alias for the builtin
      cannot convert a symbolic tensor \(\S{0,200}meshgrid
      _constant_if_small.{1,2500}cannot convert a symbolic
      in _wrapreduction.{1,900}cannot convert a symbolic
      check failed: pybfloat16_type\.tp_base
      module compiled against numpy c-api version
      no module named '?numpy\.(?:exceptions|typing|dtypes)
      initialization of _pywrap\w{1,40} raised unreported exception
      something is wrong with the numpy installation
      implement_array_function method already has a docstring
      'numpy\.(?:ndarray|ufunc)'(?: object)? has no attribute '__(?:array_function|module|qualname)__
      importing the numpy c-extensions failed
      importing the multiarray numpy extension module failed
      site-packages[\\/]numpy[\\/][^\n]{1,100}in <module>\n(?:[^\n]{1,200}\n){1,2}(?:attribute|import|runtime|system)error(?!: \S{1,250} version '?(?:glibc|cxxabi))
  numpy-symbolic:  # with NumPy 1.20, older releases pass it a tensor themselves; so may the user's own code
    cap: numpy<1.20
    forms: |
      cannot convert a symbolic tensor \(\S{1,200}\) to a numpy array
  numpy-alias:  # NumPy warns just before it raises; a program that only asks for the name goes on
    forms: |
      in the future 'np\.(?:object|bool|str|long)' will be defined
  h5py:
    means: [h5py-mismatch]
    forms: |
      h5py is running against hdf5
      h5py(?<!warning: h5py)\.\w{1,10}\.\w{1,20} size changed
      h5py\S{0,80} has no attribute
      requires (?:the )?h5py(?: package)?(?:[.\n]| when)
      h5py\S{0,120}: undefined symbol
      hdf5 library version mismatched
      hdf5 header files used to compile this application do not match
      h5py[\\/][^\n]{1,100}\n(?:[^\n]{1,200}\n){1,2}importerror(?!: \S{1,250} version '?(?:glibc|cxxabi))
      cannot import name '?\w{1,40}'? from (?:partially initialized module )?'?h5py
      importerror: libhdf5\S{0,30} cannot open
      from \. import _errors.{1,200}importerror: dll load failed
      in init h5py\.\w{1,20}.{1,200}importerror: dll load failed
      looks like a hdf5 file but h5py is not available
      headers are 1\.\d[\d.]{1,6}, library is 1\.
  no-decode:
    cap: h5py<3
    forms: |
      str'? ?(?:object )?has no attribute ?'?decode\b
      'bytes' object has no attribute 'encode'
      attrs\['(?:keras_version|backend)'\]\.decode\(
      json\.loads\(model_config\.decode\(
      (?:saving|hdf5_format|io_utils)\.py.{1,900}typeerror: a bytes-like object is required, not 'str'
      dataset'? object has no attribute '?value\b
      \.decode\('utf-?8'\) for n in group\.attrs
  saved-model:
    forms: |
      hdf5
      h5py
      load_(?:model|weights)
      model_config
      \.attrs
      \.h5\b
      load(?:s|ed|ing)? (?:\w{1,12} ){0,2}(?:model|weights)
  raised:
    forms: |
      traceback
      error\b
      dumped
      segmentation fault
  in-the-import:
    forms: |
      tensorflow[\\/]__init__\.py', line \d{1,5}, in <module>
  traceback:
    forms: |
      traceback \(most recent call last\)
  last-words:  # of a program that stops, whatever the reason
    forms: |
      \n(?:[a-z_.]{1,60}\.)?[a-z]{2,40}(?:error|exception): [^\n]
      check failed: [^\n]
      (?:aborted|segmentation fault) \(core dumped\)
      fatal python error
  conflict:
    forms: |
      tensorflow\S{0,6} [\d.]{3,10} (?:requires|has requirement) (numpy|protobuf|h5py)\S{0,160} but you(?:'ll)? have
      versionconflict: \((numpy|protobuf|h5py) [^\n]{1,400}\{'tensorflow
      (numpy|protobuf|h5py) \S{1,12} is installed but \S{1,80} is required by \{'tensorflow

  # The build and what is installed.
  cpu-build:
    forms: |
      is_built_with_(?:cuda|gpu_support)(?:\(\)\)?)?'?:? (?:out ?\[\d{1,4}\]: |\[1\] |# |-> |=> |(?:returns|gives|prints|is) )?false
      built[ _]with[ _](?:cuda|gpu)(?: support)?\W{1,5}false
      is_cuda_build\W{1,5}false
      tensorflow (?:was|is) not (?:built|compiled) with (?:cuda|gpu)(?!\s{0,2}k)
      gpu support is not available on native windows
      appears to be a gpu, but cuda is not enabled
      not built with gpu enabled\. skip gpu library
      support op '?(?:cudnn|nccl)\w{1,40}(?:(?!, ?gpu\b).){1,600}<no registered kernels>
      tensorflow[-_]cpu[-_]aws
      keyerror: '(?:cuda|cudnn)_version'
      using native tensorflow version: tf [\d.]{3,8} cpu
      libtensorflow(?:_jni)?-cpu-
      no cuda support will be enabled for tensorflow
  silent-import:  # at Python's prompt, where a build with CUDA says why it has no GPU
    forms: |
      >>> import tensorflow(?: as tf)?\n>>> (?:print\()?tf\.(?:config|test)\.
      >>> from tensorflow\.python\.client import device_lib\n>>> [^\n]{0,60}list_local_devices\(\)[\])]{0,2}\n\[
  from-conda:
    forms: |
      conda (?:create|install)[^\n]{0,80} tensorflow(?:-gpu)?\b
  log-on:
    forms: |
      i tensorflow/core/common_runtime/
  gpu-unused:  # the writer says so in plain words
    forms: |
      (?:runs?|running|trains?|training|uses?|using) (?:only on|on only|only) (?:the |my )?cpu\b
      only (?:runs?|running|trains?|training|uses?|using) (?:on )?(?:the |my )?cpu\b
      (?:\bnot|n't|snt|cant|cannot|wont) (?:start|access|use|using|utili[sz]e|utili[sz]ing|detect|detecting|see|recogni[sz]e|run on|running on) (?:the |my |any )?gpus?\b
      gpus? (?:is |are )?(?:not|n't) (?:being )?(?:used|utili[sz]ed|detected|recogni[sz]ed)
      gpu (?:load|usage|utili[sz]ation)(?: is| stays| remains)?(?: at)?:? (?:0|zero)\b(?!\.)
  gpu-wanted:  # the writer misses the GPU, or asks for it
    forms: |
      (?:\bnot?|n't|cannot|unable|fails?|failed|never|without)\b[^\n.:]{0,50}\b(?:gpus?|cuda|graphics? card)\b
      gpus?\b[^\n.:]{0,40}(?:\bnot|n't|\bidle|\bunused|\bmissing| 0 ?%)
      (?:only|instead|falls? back)[^\n.:]{0,30}\bcpu\b
      cpu (?:only|instead)\b
      physical_devices\(
      is_gpu_available
      list_local_devices
      device:gpu:\d
  gpu-build:
    forms: |
      is_built_with_cuda\(\)\)?'?:? (?:out ?\[\d{1,4}\]: |\[1\] )?true
      built[ _]with[ _]cuda\W{1,5}true
      is_cuda_build\W{1,5}true
  tensorflow-version:
    forms: |
      tensorflow(?:-gpu)?(?: version)?(?: \([^)]{1,30}\))?[^\w<>~!]{1,5}(?:tf ?|v)?([12]\.\d\d?\.\d)
      tensorflow(?:-gpu| version)(?: \([^)]{1,30}\))?[^\w<>~!]{1,5}(?:tf ?|v)?([12]\.\d\d?)\b(?!\.\d)
      tf[ ._]version\W{1,4}([12]\.\d\d?(?:\.\d)?)
      tf\.__version__\)?'? (?:out ?\[\d{1,4}\]: )?'?([12]\.\d\d?\.\d)
      tensorflow (?!2\.0\b)([12]\.\d\d?)\b(?!\.[\dx]| (?:and|or) (?:above|later|newer|earlier|below)| was|\+)
      tensorflow version\W{1,4}v[12]\.\d\S{1,40} ([12]\.\d\d?\.\d)
      tensorflow (?:version )?is ([12]\.\d\d?(?:\.\d)?)
      tensor flow version\W{1,4}([12]\.\d\d?(?:\.\d)?)
      version of tensorflow(?: is)?\W{1,4}([12]\.\d\d?(?:\.\d)?)
  tensorflow-shortened:  # counts where nothing else gives the version; "TF 2.0" often means any 2.x
    forms: |
      tf(?<![\w/\\.(-]tf)(?:[ _-]gpu)?(?: |==)?v?(?!2\.0\b)([12]\.\d\d?(?:\.\d)?)\b(?!\.[\dx]| (?:and|or) (?:above|later|newer|earlier|below)|\+|[/\\)])
      tensorflow(?<![\w/\\.(-]tensorflow)(?:[-_]gpu)?(?!2\.0\b(?!\.0))([12]\.\d\d?(?:\.\d)?)\b(?!\.[\dx]|\+|[/\\)])
      tensorflow(?:-gpu| version)?[ :=-]{1,3}v?(0\.(?:[5-9]|1[0-2])(?:\.\d)?)(?![\d%])
  tensorflow-package:
    forms: |
      (tensorflow(?:[-_](?:gpu|cpu|intel|base))?)(?: ?==?| |-|(?<!tensorflow) version: )([12]\.\d\d?\.\d)\w{0,6}(?:[ =]((?:mkl|eigen|cpu|gpu|cuda)\w{0,30}))?
      name: (tensorflow) version: ([12]\.\d\d?\.\d)
  package:
    forms: |
      (numpy)(?:==?| |-|[_ ]version: )(\d\.\d\d?\.\d)
      (protobuf)(?:==?| |-| version: )(\d\.\d\d?\.\d)
      (h5py)(?:==?| |-| version: )(\d\.\d\d?\.\d)
  cuda-installed:
    forms: |
      cuda compilation tools, release (\d\d?\.\d)
      release (\d\d?\.\d), v\1\.\d
      cuda(?:toolkit|-toolkit|-version|-cudart|-runtime-cu\d\d)(?:==?| |-)(\d\d?\.\d)
      libcudart\.so\.(\d\d?\.\d)\.\d
      cuda version (\d\d?\.\d)\.\d\d
      cuda driver version / runtime version \d\d?\.\d / (\d\d?\.\d)
      cuda-(?:toolkit|cudart|runtime|nvcc|libraries)-(\d\d?)-(\d)\b
      upgraded cuda \(\S{1,20} -> (\d\d?\.\d)
      nvidia cuda (?:runtime|development) (\d\d?\.\d)
  cuda-folder:
    forms: |
      cuda[-/](\d\d?\.\d)
      cuda[\\/]{1,2}v(\d\d?\.\d)
  cuda-field:  # of an issue's template; the prose around it may name versions that the writer doesn't have
    forms: |
      cuda ?/ ?cudnn version\W{1,5}(?:cuda\W{0,3})?v?(\d\d?\.\d)
      cuda ?/ ?cudnn version\W{1,5}(?:cuda ?)?([89]|1[0-3])\b(?!\.)
  cuda-owned:  # the writer's own, where the prose also names the one that is needed
    forms: |
      (?:\bmy|\bi have|\bwe have|\bhas|\bi use|'m using|\bam using|\bi(?:'ve)? installed|ha(?:ve|s) installed) (?:the |only )?cuda(?: toolkit)?(?: version)?(?: is| was)?[: -]{0,2}v?(\d\d?\.\d|(?:[89]|1[0-3])\b(?!\.\w))
      cuda \d\d?\.\d,? (?:but|while|whereas|and) i (?:only )?have (?:version )?v?(\d\d?\.\d)
  cuda-stated:  # not nvidia-smi's "CUDA Version", which began with 10.0, and not a message's advice
    forms: |
      cuda version ?: ?([7-9]\.\d)
      cuda(?<!install cuda)(?<!to cuda)(?<!for cuda)(?<!needs cuda)(?<!requires cuda)(?<!support cuda)(?<!supports cuda)(?<!wants cuda)(?<!against cuda)(?: toolkit(?: version)?)?(?: ?[:=]{1,2})? ?v?(\d\d?\.\d)(?!\S{0,2}_\d| (?:is )?(?:required|needed))
      cuda (?:to|is|version|version is) (\d\d?\.\d)
      cuda(?<!install cuda)(?<!to cuda)(?<!for cuda)(?<!needs cuda)(?<!requires cuda)(?<![\w/.-]cuda)(?: toolkit)?:? ?v?([89]|1[0-3])\b(?![.,][\dx])
      cuda ?的?(?:版本号?|是|为)(?:是|为|:)? ?(\d\d?\.\d)
      toolkit(?: version ?:? | \()v?(\d\d?\.\d)
      cuda (?:version )?was (\d\d?\.\d)
      cuda(?: toolkit| version)?(?: \| | ?\(| - |' ')v?(\d\d?\.\d)
      cuda_(\d\d?\.\d)\.\d{1,3}_(?:\d{3}\.|win|linux)
      nvcc(?: -v| --version|\))?'?:?(?: (?:version|is|gives|shows|says|returns|reports|=|->)){0,2}:? (?:cuda )?v?(\d\d?\.\d)
  cuda-claimed:  # nvidia-smi's words, so they count only in a text that has no sign of it
    forms: |
      cuda version ?: ?v?(1\d\.\d)
  smi-named:
    forms: |
      nvidia-smi
      nvsmi
      driver version
  cudnn-installed:
    forms: |
      cudnn(?:-cu\d\d|\d)?(?:==?|:? v?|-)(\d\.\d\d?(?:\.\d)?)(?!-linux|-windows| or later)
      libcudnn\.so\.(\d\.\d\d?\.\d)
      define cudnn_major (\d) #?define cudnn_minor (\d\d?)
      libcudnn\d-cuda-\d\d (\d\.\d\d?\.\d)
      cuda ?/ ?cudnn version\W{1,5}v?[\d.]{2,10}(?: ?[/,;&-] ?| and | )v?([5-9]\.\d\d?(?:\.\d)?)
      cudnn(?<!libcudnn)(?<!/cudnn)(?: version:?)?(?: is | to | )?v?([5-9]\.\d\d?\.\d)(?!\d{0,2}(?:\.\d{1,3})?(?:-linux|-windows| or later))
      cudnn version (?:is )?v?([5-9]\.\d\d?)\b(?!\.\d| or later)
      cudnn(?:/|_version=)([5-9]\.\d\d?\.\d)
      cudnn(?:_|\\v)(9\.\d\d?)(?=\.\d_|\\)
  cudnn-stated:  # by its major version alone, as only prose has it; but not a message's advice
    forms: |
      cudnn(?<![\w/.-]cudnn)(?<!downloading cudnn)(?<!requires cudnn)(?<!needs cudnn)(?<!find cudnn)(?<!install cudnn)(?<!for cudnn)(?<!case of cudnn)(?: ver\w{0,4})?(?: is| ?[:=-])? ?v?([5-9])(?:\.\d\d?)?\b(?!\.\d| or later)
      cudnn(?: version)? \| v?([5-9])\.\d
      cuda ?/ ?cudnn version\W{1,5}v?[\d.]{1,10} ?[/,] ?v?([5-9])\b
      cuda:[\d.]{3,8}-cudnn([5-9])-
      cudnn-\d\d?\.\d-(?:linux|windows\d{0,2})-x64-v([5-9])\.
  search-path:
    forms: |
      ld_library_path(?:: ?|=| is: ')(:?/[^\s;']{1,2000})
      path=([a-z]:\\[^\n]{1,4000})
  image-path:  # of Colab and NVIDIA's images, which come with some CUDA
    forms: |
      ld_library_path[:=] ?\S{0,2000}(?:/usr/lib64-nvidia|/usr/local/nvidia/lib64)
  store-python:
    forms: |
      ((?:windowsapps|packages)[\\/]{1,2}pythonsoftwarefoundation\.python[\w.]{0,80})
      (?<!python\.exe\n)([a-z]:[\\/]users[\\/][^\n:]{1,80}windowsapps[\\/]python[\d.]{0,5}\.exe)
      (python[\d. ]{1,9}(?:(?!not |run )\w{1,12} ){0,2}(?:from|via|through) (?:the )?(?:microsoft|windows|ms) (?:app )?store)
      ((?:microsoft|windows|ms) store(?:'s| version of)? python)
      (微软(?:应用)?商店[^\n]{0,12}python)
      python(?: version:?)? (3[\d.]{2,7} ?\((?:microsoft|windows) store\))
  python-version:
    forms: |
      python ?([23])\.?(\d\d?)(?=[\\/]|\.\d)
  windows:
    forms: |
      \.dll\b
      :\\{1,2}users
      (?<!\w)[a-z]:/users/
      w64-mingw32
      :\\{1,2}program
      \\site-packages
      on win32
      win_amd64
      pywin32
      tensorflow[-_]intel
      os platform[^\n]{0,60}\W{1,4}windows
      dll load failed
      instructions: sse sse2
      win(?:dows )?1[01]\b
      \bwddm\b
      ps [a-z]:\\
      \\python\.exe
      (?<!works\s)on windows\b
      windows (?:7|8\.1|server)\b
  linux:
    forms: |
      \.so\.\d
      /lib/python\d
      on linux
      from sysfs
      manylinux
      /home/
      ubuntu
      nvcr\.io/
  wsl:
    forms: |
      /usr/lib/wsl
      microsoft-standard
      wsl2?\b
      /mnt/[c-f]/users/
      windows.{1,40}docker desktop
      docker desktop.{1,40}windows
  without-numa:  # as WSL's kernel is, and some others
    forms: |
      kernel may have been built without numa support
  knime-keras:
    forms: |
      keras network (?:learner|executor|reader)
  knime:
    forms: |
      org\.knime\.
      dl python network
      tensorflow 2 network
  r:
    forms: |
      reticulate
      error in py_\w{1,30}\(
      caught illegal operation
  jupyter:
    forms: |
      notebookapp\]
      serverapp\]
      ipykernel
  activation-failed:  # a launcher says so, and goes on with whichever Python is on PATH
    forms: |
      activating python environment failed
      could not find conda environment
      environment(?:name|location)notfound
      not a conda environment:
      '(?:activate|conda)(?:\.bat)?' is not recognized as
      (?:activate|conda): (?:command not found|not found|no such file)
      not been properly configured to use 'conda activate
      run 'conda init' before 'conda activate
  tensorflow:  # or a program that is built on it
    forms: |
      tensorflow
      keras
      \.cc:\d{1,5}\]
      tf(?<!\wtf)[.$]
      spleeter
      deepspeech
      deeplabcut
      deepfacelab
      faceswap
      stardist
      csbdeep
      tfjs
  python:
    forms: |
      python
      \.py\b
      jupyter
  other-library:  # these print many of the same messages
    forms: |
      torch
      paddle
      onnxruntime
      cupy
      mxnet
      ctranslate2
      import cv2
      pyqt
      runtimeerror: cu(?:da|dnn) (?:error|out of memory)
      theano
      dlib
      caffe
      llama
      ffmpeg

  # Lines that date the release.
  links-cuda:
    until: 1.13
    forms: |
      stream_executor/dso_loader\.cc
  early-wording:
    until: 1.13
    forms: |
      error \(see above for traceback\)
      name: '/cpu:0'
      task:0/cpu:0
  old-layout:
    since: 1.15
    until: 2.1
    forms: |
      tensorflow_core[\\/]
  swig:
    until: 2.2
    forms: |
      swig_import_helper
  old-device-line:
    until: 2.5
    forms: |
      created tensorflow device
  new-device-line:
    since: 2.6
    forms: |
      created device /
  own-executor:
    until: 2.10
    forms: |
      tensorflow/stream_executor/
  xla-executor:
    since: 2.11
    until: 2.14
    forms: |
      tensorflow/compiler/xla/stream_executor/
  own-tsl:
    since: 2.11
    until: 2.14
    forms: |
      tensorflow/tsl/
  seeks-tensorrt:
    since: 2.12
    until: 2.17
    forms: |
      tf-trt warning: could not find tensorrt
  new-banner:
    since: 2.12
    forms: |
      optimized to use available cpu instructions
  new-keras:
    since: 2.13
    forms: |
      site-packages[\\/]keras[\\/]src[\\/]
  external-xla:
    since: 2.15
    forms: |
      external/local_(?:xla|tsl)/
  absl-log:
    since: 2.14
    forms: |
      before absl::initializelog

  # Harmless.
  numa:
    harmless: The computer doesn't say which processor is nearest to the card. With one processor that can't matter.
    forms: |
      successful numa node read from sysfs
      could not open file to read numa node
      could not identify numa node
  tensorrt:
    harmless: TensorRT is an optional add-on. TensorFlow uses the GPU without it.
    forms: |
      could not find tensorrt
      cannot dlopen some tensorrt libraries
      library '?(?:lib)?nvinfer
  cpu-features:
    harmless: A note on speed when computing on the CPU. It has no bearing on the GPU.
    forms: |
      cpu supports instructions that this tensorflow binary
      tensorflow binary is optimized (?:with|to use)
      library wasn't compiled to use
  onednn:
    harmless: A note on rounding when computing on the CPU.
    since: 2.9
    forms: |
      onednn custom operations are on
  registered-twice:
    harmless: TensorFlow registers this part of itself twice. Working installs print this too.
    since: 2.10
    forms: |
      unable to register cu(?:dnn|fft|blas) factory
      computation placer already registered
  xla-devices:
    harmless: An optional kind of device is switched off, as it is by default. The GPU doesn't depend on it.
    since: 2.4
    until: 2.4
    forms: |
      not creating xla devices, tf_xla_enable_xla_devices not set
  profiler:
    harmless: CUPTI serves only the profiler. Training doesn't need it.
    forms: |
      library '?(?:lib)?cupti
      cupti_error_\w{1,40}
      cupti could not be loaded
  tight-memory:
    harmless: TensorFlow chose a method that needs less memory, and went on.
    forms: |
      the caller indicates that this is not a failure
      garbage collection: deallocate free memory regions
  no-assembler-here:
    harmless: This release never uses ptxas on Windows. The driver does that work.
    forms: |
      invoking ptxas not supported on windows
      asm compilation is supported on cuda non-windows platforms only
  parallel-compilation:
    harmless: The driver is a little older than ptxas, so compiling takes longer. The results are the same.
    forms: |
      xla is disabling parallel compilation
  ptx-feature:
    harmless: The compiler skips an option that it doesn't know.
    forms: |
      \+ptx\d\d'? is not a recognized feature
  host-memory:
    harmless: A note on a large array in the computer's own memory, not the GPU's.
    forms: |
      exceeds 10% of (?:free )?system memory
  growth:
    harmless: TF_FORCE_GPU_ALLOW_GROWTH is set, and TensorFlow obeys it.
    forms: |
      setting because the tf_force_gpu_allow_growth environment variable is set
  end-of-data:
    harmless: A dataset has reached its end, as it does after each pass.
    forms: |
      rendezvous is aborting with status: out_of_range
  future-packages:
    harmless: A warning of a change in some later release of this package. The installed one works.
    forms: |
      futurewarning: passing \(type, 1\)
      futurewarning: conversion of the second argument of issubdtype
      is exactly one major version older than the runtime version
  compiler-notes:
    harmless: A note from the compiler on tuning. The results are the same.
    forms: |
      registers are spilled to local memory
      skipping the delay kernel
      delay kernel timed out
      trying algorithm \S{1,80} for conv
      disabling mlir crash reproducer
  small-card:
    harmless: TensorFlow leaves out a card that is much smaller than another in this computer, and uses the larger one.
    forms: |
      you can adjust this requirement with the env var tf_min_gpu_multiprocessor_count
  peer-access:
    harmless: Two cards can't copy to each other directly, so they copy through the computer's memory.
    forms: |
      unable to enable peer access between device ordinals
  driver-version-unread:
    harmless: TensorFlow reads the driver's version from a file that only Linux itself has. It works without it.
    forms: |
      couldn't read cuda driver version
      kernel reported driver version not implemented on windows
  executor-note:
    harmless: A note for TensorFlow's developers. If something failed, another line says so.
    forms: |
      this does not indicate an error and you can ignore this message
  pool-size:
    harmless: TensorFlow enlarges a buffer of its own. It isn't short of memory.
    forms: |
      raising pool_size_limit_ from
  no-child:
    harmless: TensorFlow looked for a tool in one more place. If it finds none at all, a later line says so.
    forms: |
      start cannot spawn child process
