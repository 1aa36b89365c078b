/* Starts Python inside this process with the calls that R's reticulate makes: embed DLL PROGRAM HOME CODE */
#include <windows.h>

int wmain(int count, wchar_t **words) {
    char code[4096];
    HMODULE python = count == 5 ? LoadLibraryExW(words[1], NULL, 0) : NULL;
    if (!python) return 9;
    WideCharToMultiByte(CP_UTF8, 0, words[4], -1, code, sizeof code, NULL, NULL);
    ((void (*)(wchar_t *))GetProcAddress(python, "Py_SetProgramName"))(words[2]);
    ((void (*)(wchar_t *))GetProcAddress(python, "Py_SetPythonHome"))(words[3]);
    ((void (*)(int))GetProcAddress(python, "Py_InitializeEx"))(0);
    ((void (*)(int, wchar_t **))GetProcAddress(python, "PySys_SetArgv"))(1, &words[2]);
    return ((int (*)(const char *))GetProcAddress(python, "PyRun_SimpleString"))(code) != 0;
}
