# What TensorFlow says of its build and its devices, as Python and R show it.
format: 1
messages:
  gpu-created:
    forms: |
      created (?:tensorflow )?device \(?\S{0,60}gpu:\d
        Created TensorFlow device (/job:localhost/replica:0/task:0/device:GPU:0 with 3439 MB memory)
      creating tensorflow device \(/\S{0,20}gpu:\d
        Creating TensorFlow device (/gpu:0) -> (device: 0, name: Tesla K80, pci bus id: 0000:00:1e.0)
      physicaldevice\(name='?/physical_device:gpu:\d
        [PhysicalDevice(name='/physical_device:GPU:0', device_type='GPU')]
      name: '/(?:device:)?gpu:\d
        , name: "/device:GPU:0"
      gpu_device_name\(\)\)? (?:out ?\[\d{1,4}\]: |\[1\] )?'?/device:gpu:\d
        >>> tf.test.gpu_device_name()
        '/device:GPU:0'
  gpu-count:
    forms: |
      num gpus ?[:=] ?(\d{1,2})\b
        device_type='XLA_GPU')]Num GPUs: 0
      gpus? available ?[:=]? ?'?,? ?(\d{1,2}|true|false)\b
        Num GPUs Available: 1
      is_gpu_available\([^)]{0,60}\)\)? (?:out ?\[\d{1,4}\]: |\[1\] )?(true|false)
        >>> tf.test.is_gpu_available()
        False
      (\d{1,2}) physical gpus?,
        1 Physical GPUs, 1 Logical GPUs
  gpu-none:
    forms: |
      physical_devices\('gpu'\)\)?'? (?:out ?\[\d{1,4}\]: )?(?:\[\]|list\(\))
        >>> print(tf.config.list_physical_devices('GPU'))
        []
      gpus?(?: available| devices| found)?: (?:\[\]|none detected)
        GPUs: None detected.
      \[physicaldevice\(name='/physical_device:cpu:0', device_type='cpu'\)\]
        [PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU')]
      device mapping: no known devices
        Device mapping: no known devices.
      registered devices: \[cpu(?:, ?xla_[cg]pu){0,2}\]
        to support Op 'CudnnRNNParamsSize' with these attrs. Registered devices: [CPU], Registered kernels:
      available devices(?: are|:) \[? ?/job:\S{1,60}cpu:0(?:, \S{1,60}xla_[cg]pu:\d){0,9} ?[\]\n]
        Operation was explicitly assigned to /device:GPU:0 but available devices are [ /job:localhost/replica:0/task:0/device:CPU:0 ]
      \[physicaldevice\(name='/physical_device:cpu:0', device_type='cpu'\)(?:, physicaldevice\(name='/physical_device:xla_[cg]pu:\d', device_type='xla_[cg]pu'\)){1,9}\]
        [PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU'),
        PhysicalDevice(name='/physical_device:XLA_CPU:0', device_type='XLA_CPU'), PhysicalDevice(name='/physical_device:XLA_GPU:0', device_type='XLA_GPU')]
      \[name: '/(?:device:)?cpu:0'(?:(?!(?<!xla_)gpu:)[^\]]){1,1500}\]
        >>> [name: "/device:CPU:0"
        device_type: "CPU"
        , name: "/device:XLA_CPU:0"
        , name: "/device:XLA_GPU:0"
        device_type: "XLA_GPU"
        physical_device_desc: "device: XLA_GPU device"
        ]
      gpu_device_name\(\) (?:out ?\[\d{1,4}\]: |\[1\] )?''
        >>> tf.test.gpu_device_name()
        ''
  only-xla-gpu:  # this stand-in needs the driver alone
    forms: |
      device:xla_gpu:\d
        /job:localhost/replica:0/task:0/device:XLA_GPU:1 ].
  empty-list:
    forms: |
      \n(?:\[\]|list\(\))\n
        list()
  cpu-build:
    forms: |
      is_built_with_(?:cuda|gpu_support)(?:\(\)\)?)?'?:? (?:out ?\[\d{1,4}\]: |\[1\] |# |-> |=> |(?:returns|gives|prints|is) )?false
        tf.test.is_built_with_cuda returns False
      support op '?(?:cudnn|nccl)\w{1,40}(?:(?!, ?gpu\b).){1,600}<no registered kernels>
        InvalidArgumentError: No OpKernel was registered to support Op 'CudnnRNN' with these attrs. Registered devices: [CPU], Registered kernels:
        <no registered kernels>
      is_cuda_build\W{1,5}false
        OrderedDict([('is_cuda_build', False), ('is_rocm_build', False)])
      not built with gpu enabled\. skip gpu library
        Not built with GPU enabled. Skip GPU library dlopen check.
  gpu-build:
    forms: |
      is_built_with_cuda\(\)\)?'?:? (?:out ?\[\d{1,4}\]: |\[1\] )?true
        >>> tf.test.is_built_with_cuda()
        True
      is_cuda_build\W{1,5}true
        ('is_cuda_build', True)
  tensorflow-version:
    forms: |
      tensorflow(?:-gpu)?(?: version)?(?: \([^)]{1,30}\))?[^\w<>~!]{1,5}(?:tf ?|v)?([12]\.\d\d?\.\d)
        tensorflow 1.5.0 on windows 10, pip3 install --upgrade tensorflow-gpu
      tf\.__version__\)?'? (?:out ?\[\d{1,4}\]: )?'?([12]\.\d\d?\.\d)
        >>> tf.__version__
        '2.21.0'
