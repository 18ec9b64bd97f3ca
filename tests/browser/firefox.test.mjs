// The main browser tests, in the system's own Firefox.
process.env.HEAPWATCH_TEST_BROWSER = 'firefox';
await import('./dashboard.test.mjs');
