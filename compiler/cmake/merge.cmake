# Adds the objects of the static library FROM to the static library TO, with the archiver AR.

set(folder "${TO}.objects")
file(REMOVE_RECURSE "${folder}")
file(MAKE_DIRECTORY "${folder}")
execute_process(COMMAND "${AR}" x "${FROM}" WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${AR}" t "${FROM}" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+\\.o" objects "${listing}")
execute_process(COMMAND "${AR}" qs "${TO}" ${objects} WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE "${folder}")
