/** Ctrl-C under `npm` or `npx` arrives twice: once from the terminal, once passed on. */
const ECHO_MS = 1000;

let signalled: Promise<NodeJS.Signals> | undefined;

/** Resolves on the first SIGINT or SIGTERM, which from now on no longer end the process. A later one does. */
export function stopSignal(): Promise<NodeJS.Signals> {
  return (signalled ??= new Promise((resolve) => {
    let first: number | undefined;
    const receive = (signal: NodeJS.Signals): void => {
      first ??= Date.now();
      if (Date.now() - first > ECHO_MS) process.exit(1);
      resolve(signal);
    };
    process.on('SIGINT', receive).on('SIGTERM', receive);
  }));
}

/** Gives up on `work` at a stop signal, by throwing, so that the caller's clean-up runs. */
export function unlessStopped<T>(work: Promise<T>): Promise<T> {
  return Promise.race([work, stopSignal().then((signal) => Promise.reject(new Error(`Stopped by ${signal}.`)))]);
}
