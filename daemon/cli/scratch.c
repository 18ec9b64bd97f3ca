#include "cli/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "api/resources/report.h"
#include "base/clock.h"
#include "cli/command.h"
#include "cli/report_json.h"
#include "cli/state.h"
#include "process/child.h"
#include "store/fixed_text.h"
#include "store/transfer.h"

#define PROGRESS_INTERVAL_MS 50
#define CLEAR_LINE "\r\033[K"

struct scratch {
	char *directory;
	const char *output;
	char *partial_output; /* renamed to `output`, so that a failure leaves an older file as it was */
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
	(void)status, (void)kind, (void)position;
	remove(path);
	return 0;
}

static void scratch_remove(struct scratch *scratch)
{
	if (scratch->directory)
		nftw(scratch->directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	if (scratch->partial_output)
		unlink(scratch->partial_output);
	free(TAKE_PTR(scratch->directory));
	free(TAKE_PTR(scratch->partial_output));
}

static struct error *make_directory(struct scratch *scratch, int *ret)
{
	/* /tmp is often memory, which the target may be short of. */
	const char *parent = getenv("TMPDIR") ?: access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
	_cleanup_free_ char *path = NULL;

	TRY_ALLOC(asprintf(&path, "%s/heapwatch-XXXXXX", parent) >= 0);
	if (!mkdtemp(path))
		return error_os(errno, "cannot make a temporary directory in %s (TMPDIR chooses where)",
				parent);
	scratch->directory = TAKE_PTR(path);
	*ret = open(scratch->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *ret < 0 ? error_os(errno, "opening %s", scratch->directory) : NULL;
}

static struct error *open_output(struct scratch *scratch, int *ret)
{
	_cleanup_free_ char *partial = NULL;
	struct stat existing;

	if (stat(scratch->output, &existing) == 0 && !S_ISREG(existing.st_mode)) {
		*ret = open(scratch->output, O_WRONLY | O_CLOEXEC);
	} else {
		TRY_ALLOC(asprintf(&partial, "%s.%d.partial", scratch->output, getpid()) >= 0);
		*ret = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	}
	if (*ret < 0)
		return error_os(errno, "cannot write %s", scratch->output);
	scratch->partial_output = TAKE_PTR(partial);
	return NULL;
}

static _Noreturn void await_child(struct scratch *scratch, pid_t child, const sigset_t *signals)
{
	int status = 0, interruption = 0;

	while (waitpid(child, &status, WNOHANG) == 0) {
		int number = sigwaitinfo(signals, NULL);

		if (number > 0 && number != SIGCHLD) {
			interruption = number;
			kill(child, SIGKILL);
		}
	}
	bool written =
		!status || status == W_EXITCODE(EXIT_INCOMPLETE, 0) || status == W_EXITCODE(EXIT_GREW, 0);
	if (written && scratch->partial_output && rename(scratch->partial_output, scratch->output) < 0) {
		fprintf(stderr, "heapwatch: cannot write %s: %m\n", scratch->output);
		status = W_EXITCODE(EXIT_FAILURE, 0);
	}
	scratch_remove(scratch);
	if (WIFSIGNALED(status) && !interruption && WTERMSIG(status) != SIGPIPE)
		fprintf(stderr, "heapwatch: its process %s\n",
			child_describe_status(status, (char[64]){ 0 }));
	_exit(WIFEXITED(status) ? WEXITSTATUS(status)
				: EXIT_SIGNAL_BASE + (interruption ?: WTERMSIG(status)));
}

struct error *scratch_begin(const char *output, int *ret_directory_fd, int *ret_output_fd)
{
	_cleanup_(scratch_remove) struct scratch scratch = { .output = output };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	*ret_output_fd = -1;
	TRY(make_directory(&scratch, ret_directory_fd));
	if (output)
		TRY(open_output(&scratch, ret_output_fd));

	pid_t parent = getpid(), child = fork();
	if (child < 0)
		return error_os(errno, "starting a process");
	if (child)
		await_child(&scratch, child, &signals);
	child_die_with(parent);
	free(TAKE_PTR(scratch.directory));
	free(TAKE_PTR(scratch.partial_output));
	return NULL;
}

struct error *scratch_begin_named(char ret[PATH_MAX])
{
	_cleanup_close_ int fd = -1;
	char link[32];

	TRY(scratch_begin(NULL, &fd, &(int){ -1 }));
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return realpath(link, ret) ? NULL : error_os(errno, "finding the temporary directory");
}

struct error *scratch_open_store(int *directory_fd, struct confine_user user, struct store **ret)
{
	static const char name[] = "the temporary directory";

	TRY(state_enter_as_server(directory_fd, name, user));
	return store_open(&(struct store_options){ .directory = ".",
						   .display_name = name,
						   .max_disk_bytes = NO_DISK_LIMIT },
			  ret);
}

static void show_progress(struct job *job)
{
	struct job_status status;

	for (job_status(job, &status); !status.finished_at; job_status(job, &status)) {
		fprintf(stderr, CLEAR_LINE "%3.0f%% %s", isnan(status.progress) ? 0 : status.progress * 100,
			status.phase);
		clock_sleep_ms(PROGRESS_INTERVAL_MS);
	}
	fputs(CLEAR_LINE, stderr);
}

struct error *scratch_await(struct job *job, char ret[ID_SIZE])
{
	struct job_status status;

	if (isatty(STDERR_FILENO))
		show_progress(job);
	TRY(job_wait(job));
	job_status(job, &status);
	text_copy(ret, ID_SIZE, status.result);
	return NULL;
}

struct error *scratch_save(struct snapshot *snapshot, int output_fd)
{
	_cleanup_(snapshot_splice_destroyp) struct snapshot_splice *file = NULL;

	TRY(snapshot_export(snapshot, &file));
	TRY(snapshot_splice_write(file, output_fd));
	return fsync(output_fd) < 0 && errno != EINVAL ? error_os(errno, "syncing it") : NULL;
}

struct error *scratch_print(struct snapshot *snapshot, struct snapshot *baseline,
			    const struct settings *settings)
{
	_cleanup_buffer_ struct buffer report = { 0 };
	json_auto_t *summary = NULL;

	if (settings->json)
		return report_json(snapshot, baseline, &summary) ?: command_print_json(summary);
	return report_of_snapshot(&(struct report_order){ snapshot, baseline,
							  .format = settings->format ?: &terminal_format,
							  .lists_every_class = settings->classes },
				  &report)
		       ?: command_print(&report);
}
