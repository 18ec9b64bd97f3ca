/* region_pass PID: the whole region pass of a snapshot, with its sections written to standard output. */
#include "base/log.h"
#include "model/snapshot_file.h"
#include "regions/regions.h"

static struct error *run(pid_t pid)
{
	_cleanup_process_ struct process process = PROCESS_INIT;
	_cleanup_regions_source_ struct regions_source *source = NULL;
	_cleanup_regions_scan_ struct regions_scan *scan = NULL;
	_cleanup_(snapshot_writer_destroyp) struct snapshot_writer *writer = NULL;
	TRY(process_open(pid, 0, &process));
	TRY(regions_source_gather(&process, &source));
	TRY(regions_scan_create(source, &scan));
	TRY(snapshot_writer_create(STDOUT_FILENO, &writer));
	TRY(regions_scan_write(scan, NULL, writer));
	return snapshot_writer_finish(writer);
}

int main(int argc, char **argv)
{
	struct error *err = run(argc > 1 ? (pid_t)strtol(argv[1], NULL, 10) : 0);
	int status = err != NULL;
	log_and_destroy(err);
	return status;
}
