# Run with -P: writes the text file INPUT as the C++ constant NAMESPACE::NAME to OUTPUT.
file(READ "${INPUT}" text)
file(WRITE "${OUTPUT}" "namespace ${NAMESPACE} {
extern const char* const ${NAME} = R\"embedded(${text})embedded\";
}
")
