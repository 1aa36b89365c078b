# What protobuf prints, and what Python says of a protobuf that doesn't suit.
format: 1
messages:
  protobuf-4:
    means: [protobuf-mismatch]
    cap: protobuf<3.21
    forms: |
      descriptors cannot (?:not )?be created directly
        TypeError: Descriptors cannot not be created directly.
      downgrade the protobuf package
        1. Downgrade the protobuf package to 3.20.x or lower.
      generated code is out of date and must be regenerated
        If this call came from a _pb2.py file, your generated code is out of date and must be regenerated with protoc
  protobuf-6:
    means: [protobuf-mismatch]
    cap: protobuf<6
    forms: |
      messagefactory'? object has no attribute '?getprototype
        AttributeError: 'MessageFactory' object has no attribute 'GetPrototype'
  protobuf:
    means: [protobuf-mismatch]
    forms: |
      compiled against version [\d.]{1,10} of the protocol buffer runtime
        This program was compiled against version 3.9.2 of the Protocol Buffer runtime library, which is not
      cannot import name '?\w{1,40}'? from '?google\.protobuf
        ImportError: cannot import name 'builder' from 'google.protobuf.internal'
      cannot import name '?(?:symbol_database|descriptor_pb2|descriptor_pool|runtime_version)\b
        ImportError: cannot import name symbol_database
      requires version [\d.]{1,10} of the protocol buffer runtime
        what(): This program requires version 3.6.1 of the Protocol Buffer runtime
      couldn't find field google\.protobuf
        KeyError: "Couldn't find field google.protobuf.FileOptions.php_metadata_namespace"
      google[\\/]protobuf[\\/][\w\\/]{1,60}\.py', line \d{1,5}, in (?:(?!file ').){1,200} attributeerror
        File "/usr/local/lib/python2.7/dist-packages/google/protobuf/symbol_database.py", line 165, in <module>
        AttributeError: 'module' object has no attribute 'Default'
      from google\.protobuf[\w.]{0,30} import \w{1,30}(?: as \w{1,30})? (?:\^{1,120} )?importerror(?!: \S{1,250} version '?(?:glibc|cxxabi))
        9 行，在 from google.protobuf import runtime_version as _runtime_version ImportError: 无法从导入名称"runtime_version"
      descriptors should not be created directly
        TypeError: Descriptors should not be created directly, but only retrieved from their parent.
      typeerror: bases must be types
        TypeError: bases must be types
      google\.protobuf\.pyext\.[\w.]{1,60}'? object has no attribute
        AttributeError: 'google.protobuf.pyext._message.RepeatedCompositeCo' object has no attribute 'append'
      import symbol_database as _symbol_database.{1,600}no attribute 'default'
        from google.protobuf import symbol_database as _symbol_database
        AttributeError: 'module' object has no attribute 'Default'
      module '?google\.(?:protobuf|_upb)[\w.]{0,40}'? has no attribute
        AttributeError: module 'google.protobuf.descriptor' has no attribute '_internal_create_key'
      protobuf gencode/runtime
        Detected incompatible Protobuf Gencode/Runtime versions when loading tensorflow/core/framework/attr_value.proto
      unexpected keyword argument '?(?:serialized_options|syntax|including_default_value_fields)
        TypeError: __new__() got an unexpected keyword argument 'serialized_options'
