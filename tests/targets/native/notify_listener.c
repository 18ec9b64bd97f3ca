/*
 * Stands in for systemd: prints "ready", then each datagram sent to the socket PATH, with its sender's pid.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static void print_next(int fd)
{
	char text[256] = "";
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
	struct iovec part = { text, sizeof(text) - 1 };
	struct msghdr message = {
		.msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof(control)
	};
	struct ucred sender;

	if (recvmsg(fd, &message, 0) < 0)
		err(1, "receiving");
	memcpy(&sender, control + CMSG_LEN(0), sizeof(sender));
	printf("%s from %d\n", text, sender.pid);
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (argc != 2)
		errx(2, "usage: notify_listener PATH");
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
	if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		err(1, "%s", argv[1]);
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	for (;;)
		print_next(fd);
}
