#include "cli/daemon.h"

#include <limits.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "api/notices/notifier.h"
#include "base/log.h"
#include "cli/sections.h"
#include "cli/start_warden.h"
#include "cli/state.h"
#include "process/process.h"

static sigset_t handled_signals(void)
{
	static const int numbers[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM, SIGUSR1,
				       SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	return set;
}

/* systemd's readiness protocol: datagrams to a socket, whose name begins with @ if it is abstract. */
static int connect_to_service_manager(void)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = path ? strlen(path) : 0;

	if (!length || length >= sizeof(address.sun_path))
		return -1;
	memcpy(address.sun_path, path, length);
	if (*path == '@')
		address.sun_path[0] = '\0';
	_cleanup_close_ int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && connect(fd, (struct sockaddr *)&address,
			       (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) == 0)
		return TAKE_FD(fd);
	log_failure(error_os(errno, "%s", path), "connecting to the service manager");
	return -1;
}

static void notify(const struct daemon *daemon, const char *state)
{
	if (daemon->notify_fd >= 0)
		send(daemon->notify_fd, state, strlen(state), MSG_NOSIGNAL | MSG_DONTWAIT);
}

const char *daemon_url(const struct daemon *daemon)
{
	return daemon->settings->external_url ?: daemon->listener.local_url;
}

static void report_missing_rights(struct confine_user server_user)
{
	if (!process_self_has_capability(CAP_SYS_PTRACE))
		log_info("without CAP_SYS_PTRACE, only processes of this user can be inspected: %s",
			 geteuid() ? "run as root for the others"
				   : "in a container, add --cap-add SYS_PTRACE");
	if (!process_self_has_capability(CAP_SYS_ADMIN))
		log_info("without CAP_SYS_ADMIN, a process under a seccomp filter is captured by copy, which "
			 "pauses longer: %s",
			 geteuid() ? "run as root to lift that"
				   : "in a container, add --cap-add SYS_ADMIN --security-opt "
				     "seccomp=unconfined");
	if (server_user.uid == 0)
		log_warning("the server stays user 0, though with no capabilities: becoming another takes "
			    "CAP_SETUID, CAP_SETGID and a --user");
}

/* All that takes the rights of whoever started heapwatch, and then the end of those rights. */
static struct error *open_and_confine(struct daemon *daemon, struct confine_user user)
{
	const struct settings *settings = daemon->settings;
	_cleanup_close_ int state_fd = -1;

	TRY(state_claim(daemon->state_path, &state_fd, &daemon->lock_fd));
	TRY(listener_open(settings->listen, settings->tls_key_file, settings->insecure_http,
			  &daemon->listener));
	TRY(secrets_create_tokens(settings, state_fd, daemon->state_path));
	TRY(secrets_read(daemon->secret_paths, NULL, &daemon->arena, &daemon->secrets));

	struct daemon_notice notice = { .url = daemon_url(daemon) };
	memcpy(notice.token_files, daemon->secret_paths, sizeof(notice.token_files));
	TRY(state_write_notice(state_fd, daemon->lock_fd, &notice));
	gethostname(daemon->hostname, sizeof(daemon->hostname) - 1);
	daemon->notify_fd = connect_to_service_manager();
	if (!settings->watches_nothing)
		report_missing_rights(user);
	return state_enter_as_server(&state_fd, daemon->state_path, user);
}

static struct error *start_watching(struct daemon *daemon, bool from_run)
{
	const struct settings *settings = daemon->settings;
	pid_t *pids = arena_new(&daemon->arena, pid_t, settings->pids.count);
	struct store_options store = {
		.directory = ".",
		.display_name = arena_printf(&daemon->arena, "%s/data", daemon->state_path),
		.max_disk_bytes = settings->max_disk_bytes,
		.max_cache_bytes = settings->max_cache_bytes,
	};

	TRY_ALLOC(pids);
	for (size_t i = 0; i < settings->pids.count; i++)
		pids[i] = (pid_t)strtol(settings->pids.items[i], NULL, 10);
	TRY(store_open(&store, &daemon->store));

	struct watch_options watch = {
		.store = daemon->store,
		.warden = daemon->warden,
		.pids = pids,
		.pid_count = settings->pids.count,
		.names = settings->names.items,
		.name_count = settings->names.count,
		.excludes = settings->excludes.items,
		.exclude_count = settings->excludes.count,
		.from_run = from_run,
		.finds_nothing = settings->watches_nothing,
		.max_values_bytes = settings->max_values_bytes,
		.exact_allocations = from_run && settings->exact_allocations,
		.defaults = settings->target,
	};
	TRY(sections_list(settings, &daemon->arena, &watch.named, &watch.named_count));
	return watch_create(&watch, &daemon->watch);
}

static struct error *start_serving(struct daemon *daemon)
{
	const struct settings *settings = daemon->settings;
	struct api_options api = {
		.watch = daemon->watch,
		.notifier = daemon->notifier,
		.listen_fd = daemon->listener.fd,
		.secrets = daemon->secrets,
		.allowed_hosts = settings->allowed_hosts.items,
		.allowed_host_count = settings->allowed_hosts.count,
		.external_url = settings->external_url,
		.link_only = settings->watches_nothing,
		.token_command = settings->token_command,
		.version = HEAPWATCH_VERSION,
		.hostname = daemon->hostname,
		.observe_only = settings->target.observe_only,
	};

	TRY(api_start(&api, &daemon->api));
	daemon->listener.fd = -1;
	return NULL;
}

struct error *daemon_start(struct daemon *daemon, const struct settings *settings, char **program)
{
	struct warden_options warden = {
		.observe_only = settings->observe_only,
		.allow_values = settings->allow_values,
		.webhooks = settings->webhooks.items,
		.webhook_count = settings->webhooks.count,
		.run_command = program,
		.run_suspended = program && settings->exact_allocations,
		.run_with_tracker = program && !name_switch_is_ever_on(&settings->observe_only) &&
				    strstr(settings->target.record ?: "", "unmanaged"),
		.secret_paths = daemon->secret_paths,
		.secret_count = SECRET_COUNT,
		.dac = dac_places_of(settings),
	};
	sigset_t signals = handled_signals();

	daemon->settings = settings;
	TRY(confine_find_user(settings->user, &warden.server_user));
	TRY(state_path(settings, &daemon->arena, &daemon->state_path));
	TRY(secrets_locate(settings, daemon->state_path, &daemon->arena, daemon->secret_paths));
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* First, so that no token is ever in the memory of the warden or of its workers. */
	TRY(warden_start(&warden, &daemon->warden));
	TRY(open_and_confine(daemon, warden.server_user));
	TRY(start_watching(daemon, program != NULL));
	TRY(notifier_start(&(struct notifier_options){ daemon->watch, settings->webhooks.items,
						       settings->webhooks.count, daemon->hostname,
						       daemon_url(daemon) },
			   &daemon->notifier));
	return start_serving(daemon);
}

void daemon_announce(struct daemon *daemon)
{
	log_info("listening on %s", daemon->listener.url);
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\n  Dashboard: " SIGN_IN_LINK "\n\n", daemon_url(daemon),
			daemon->secrets.tokens[TOKEN_ADMIN]);
	else
		log_info("for a link that signs you in, run: heapwatch link --state-dir %s",
			 daemon->state_path);
	notify(daemon, "READY=1");
}

static void reload(struct daemon *daemon)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct api_secrets secrets;
	struct error *error = secrets_read(daemon->secret_paths, daemon->warden, &arena, &secrets)
				      ?: api_reload(daemon->api, &secrets);

	if (error)
		log_failure(error, "keeping the old tokens and certificate");
	else
		log_info("reloaded the tokens%s", secrets.tls_key ? " and the certificate" : "");
}

int daemon_next_signal(struct daemon *daemon, int timeout_ms, bool *ret_from_terminal)
{
	struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000000L };
	sigset_t signals = handled_signals();
	siginfo_t info = { 0 };
	int number = sigtimedwait(&signals, &info, &timeout);

	*ret_from_terminal = info.si_code == SI_KERNEL;
	if (number == SIGHUP)
		reload(daemon);
	/* As a container's first process, we inherit every orphan. */
	while (number == SIGCHLD && waitpid(-1, NULL, WNOHANG | __WALL) > 0)
		;
	return MAX(number, 0);
}

void daemon_await_stop(struct daemon *daemon)
{
	bool from_terminal;

	for (int number = 0; number != SIGINT && number != SIGTERM && number != SIGQUIT;)
		number = daemon_next_signal(daemon, INT_MAX, &from_terminal);
}

void daemon_stop_watching(struct daemon *daemon)
{
	notify(daemon, "STOPPING=1");
	if (daemon->watch)
		watch_stop(daemon->watch);
}

void daemon_deinit(struct daemon *daemon)
{
	daemon_stop_watching(daemon);
	api_destroy(daemon->api);
	notifier_destroy(daemon->notifier);
	if (daemon->watch)
		watch_destroy(daemon->watch);
	if (daemon->store)
		store_close(daemon->store);
	warden_destroy(daemon->warden);
	closep(&daemon->listener.fd);
	closep(&daemon->notify_fd);
	closep(&daemon->lock_fd);
	arena_deinit(&daemon->arena);
}

#ifdef __SANITIZE_ADDRESS__
/* LeakSanitizer works by ptrace and /proc, which a confined server has given up. */
int __lsan_is_turned_off(void);
__attribute__((weak)) int __lsan_is_turned_off(void)
{
	return prctl(PR_GET_DUMPABLE) < 0;
}
#endif
