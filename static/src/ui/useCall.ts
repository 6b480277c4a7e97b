import { useLayoutEffect, useState } from "preact/hooks";
import { call, messageOf } from "../shell/engine";

export interface Answer<T> {
  value?: T;
  error?: string;
}

/**
 * Calls the engine whenever the arguments or one of `triggers` change; pass `summary.value` to
 * follow edits. The last answer stays until the next is here. Undefined arguments make no call.
 */
export function useCall<T>(name: string, args: unknown, triggers: unknown[] = [], data = ""): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  // The call goes out before the frame is drawn, so that the worker and the browser work side by side.
  useLayoutEffect(() => {
    let wanted = true;
    if (args === undefined) setAnswer({});
    else {
      call<T>(name, args, data).then(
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
