// Leaks a known amount through each form of operator new, and through the C++ library.
#include <cstdint>
#include <new>
#include <string>

namespace leaky
{
struct alignas(256) Aligned {
	char bytes[512];
};

void *volatile kept;

__attribute__((noinline)) long leak_once()
{
	kept = new char[3000];
	kept = new long(1);
	kept = new (std::nothrow) char[200];
	kept = new Aligned;
	auto *text = new std::string(1000, 'x');
	kept = text;
	kept = new char[777];
	delete[] static_cast<char *>(kept);
	return static_cast<long>(3000 + sizeof(long) + 200 + sizeof(Aligned) + sizeof(*text) +
				 text->capacity() + 1);
}
} // namespace leaky

// Returns the bytes that it leaked.
extern "C" long leak_cxx(int rounds)
{
	long bytes = 0;
	for (int i = 0; i < rounds; i++)
		bytes += leaky::leak_once();
	return bytes;
}

// Returns 1 if a failed operator new threw, as it should.
extern "C" long leak_cxx_throw()
{
	volatile std::size_t huge = PTRDIFF_MAX / 2;
	try {
		leaky::kept = new char[huge];
	} catch (const std::bad_alloc &) {
		return 1;
	}
	return 0;
}
