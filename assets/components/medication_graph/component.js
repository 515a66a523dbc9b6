// Joins the canvas to Streamlit, which calls this again whenever the data change.
export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".mg");
  const canvas = root.canvas ?? new GraphCanvas(root, {});
  canvas.listeners = {
    onPair: (first, second) => setTriggerValue("pair", [first, second]),
    onEdge: ({ from, to }) => setTriggerValue("edge", [from, to]),
  };
  canvas.show(data.drawing, data.route, data.ends);
}
