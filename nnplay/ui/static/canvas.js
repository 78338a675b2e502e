// The drawing canvas waits 200 ms after pen-up before it reports. Its toolbar has a button that
// reports at once, so that is pressed for the visitor. The page has its own Clear and Undo.
let toolbar = null;

function findToolbar(event) {
  const root = event.composedPath().find((node) => node.classList?.contains("dc-root"));
  const found = root?.querySelector(".dc-toolbar");
  if (found) found.style.visibility = "hidden";
  return found;
}

addEventListener("pointerover", findToolbar, true);
addEventListener("pointerdown", (event) => (toolbar = findToolbar(event)), true);
for (const release of ["mouseup", "touchend"]) {
  addEventListener(
    release,
    () => {
      const send = toolbar?.querySelector("button");
      toolbar = null;
      if (send) setTimeout(() => send.click());
    },
    true,
  );
}
