// Streamlit sends this with every update, so it only fetches the real player, once.
export default function (component) {
  // Streamlit's own script shows where the app is served, under any URL prefix.
  const base = document.querySelector('script[src*="static/js/"]').src.split("static/js/")[0];
  const { plotly, player } = component.data.files;
  const script = (src) =>
    new Promise((onload) =>
      document.head.append(Object.assign(document.createElement("script"), { src, onload })),
    );
  window.nnplayPlayer ??= Promise.all([import(base + player), script(base + plotly)]);
  window.nnplayPlayer.then(([module]) => module.mount(component));
  return () => window.nnplayPlayer.then(([module]) => module.unmount(component.data.key));
}
