import { Suspense, lazy, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const Footer = lazy(async () => ({ default: () => <footer>Made with React</footer> }));

function Shop() {
  const [products, setProducts] = useState(null);
  useEffect(() => {
    fetch("/products.json")
      .then((response) => response.json())
      .then(setProducts);
  }, []);
  if (!products) return <p>Loading</p>;
  return (
    <main>
      <h1>{products.length} products</h1>
      {products.map(({ name, price }) => (
        <p key={name}>
          <a href={`/products/${name}`}>{name}</a> costs {price}
        </p>
      ))}
      <Suspense>
        <Footer />
      </Suspense>
    </main>
  );
}

createRoot(document.getElementById("app")).render(<Shop />);
