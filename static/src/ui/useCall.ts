import { useLayoutEffect, useState } from "preact/hooks";
import { type Args, type CallName, call, messageOf, type Only, type Result } from "../shell/engine";

export interface Answer<T> {
  value?: T;
  error?: string;
}

/**
 * Calls the engine whenever the arguments or one of `triggers` change; pass `summary.value` to
 * follow edits. The last answer stays until the next is here. Undefined arguments make no call.
 */
export function useCall<N extends CallName, A extends Args<N>>(
  name: N,
  args: Only<A, Args<N>> | undefined,
  triggers: unknown[] = [],
  data = "",
): Answer<Result<N>> {
  const [answer, setAnswer] = useState<Answer<Result<N>>>({});
  // The call goes out before the frame is drawn, so that the worker and the browser work side by side.
  useLayoutEffect(() => {
    let wanted = true;
    if (args === undefined) setAnswer({});
    else {
      call<N, A>(name, args, data).then(
        (value) => wanted && setAnswer({ value }),
        (error) => wanted && setAnswer({ error: messageOf(error) }),
      );
    }
    return () => {
      wanted = false;
    };
  }, [name, JSON.stringify(args), data, ...triggers]);
  return answer;
}
