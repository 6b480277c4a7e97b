export function count(n: number): string {
  return n.toLocaleString("en-US");
}

export function plural(n: number, noun: string, many = `${noun}s`): string {
  return `${count(n)} ${n === 1 ? noun : many}`;
}
