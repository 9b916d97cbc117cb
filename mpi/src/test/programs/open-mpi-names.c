// The names by which the observer knows Open MPI 6. Its library for the standard ABI has the classic variables too.
int ompi_mpi_comm_world, ompi_mpi_comm_null, ompi_request_null;

void PMPI_Comm_rank(void) {}
void PMPI_Comm_size(void) {}
void PMPI_Comm_test_inter(void) {}
void PMPI_Comm_group(void) {}
void PMPI_Group_free(void) {}
void PMPI_Type_size_x(void) {}
void PMPI_Type_get_name(void) {}
void PMPI_Group_translate_ranks(void) {}

int PMPI_Abi_get_version(int *major, int *minor) {
    *major = *minor = ABI;
    return 0;
}
