// The part of lib/idiomorph that app.js uses.
declare const Idiomorph: {
  morph(
    element: Element,
    fresh: Element,
    options: { callbacks: { beforeAttributeUpdated(name: string, element: Element, change: "update" | "remove"): boolean } },
  ): void;
};
