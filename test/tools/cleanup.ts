/** Call in a `describe` block. What a test passes to the returned function runs after that test, last first. */
export function useCleanup() {
  const actions: (() => unknown)[] = [];
  afterEach('clean up', async () => {
    for (const action of actions.splice(0).reverse()) await action();
  });
  return (action: () => unknown) => void actions.push(action);
}
