// An edit or a pan leaves most of the picture as it is, and the browser styles and lays out only the elements that are new.

/** In a picture with more markup, as of a whole large graph, matching the elements takes longer than making them. */
const LONGEST = 100_000;

/** What an element is recognised by. A node's rows may change, but what a click on an element does may not. */
function identity(element: Element): string {
  const { node, from, to, fold } = (element as SVGElement).dataset;
  return node ?? `${element.tagName} ${element.classList[0]} ${from} ${to} ${fold} ${element.textContent}`;
}

function copyAttributes(from: Element, to: Element): void {
  for (const name of to.getAttributeNames()) if (!from.hasAttribute(name)) to.removeAttribute(name);
  for (const { name, value } of from.attributes) if (to.getAttribute(name) !== value) to.setAttribute(name, value);
}

function patched(old: Element | undefined, fresh: Element): Element {
  if (!old) return fresh;
  if (old.isEqualNode(fresh)) return old;
  copyAttributes(fresh, old);
  if (fresh.tagName === "g") patchChildren(old, fresh);
  else if (old.innerHTML !== fresh.innerHTML) old.replaceChildren(...fresh.childNodes);
  return old;
}

function patchChildren(parent: Element, model: Element): void {
  const spare = Map.groupBy(parent.children, identity);
  const wanted = [...model.children].map((fresh) => patched(spare.get(identity(fresh))?.shift(), fresh));
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = parent.firstElementChild;
  for (const element of wanted) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
}

/** Has the effect of setting a group's innerHTML. */
export function patch(group: SVGGElement, markup: string): void {
  if (markup.length > LONGEST || !group.firstChild) group.innerHTML = markup;
  else patchChildren(group, Object.assign(group.cloneNode() as SVGGElement, { innerHTML: markup }));
}
