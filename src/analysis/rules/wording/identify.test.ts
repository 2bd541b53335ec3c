import { expect, test } from 'vitest'
import { identifyLanguage } from './identify.ts'

test.each([
  ['en', 'Your order is on the way.'],
  ['en', 'It is gone.'],
  ['en', 'I sent it.'],
  ['en', 'No results found.'],
  ['en', 'THE PARCEL HAS LEFT OUR DEPOT.'],
  ['es', 'Su pedido ha sido enviado.'],
  ['es', '¿Dónde está mi paquete?'],
  ['de', 'Ihre Bestellung wurde storniert.'],
  ['de', 'Was ist das?'],
  ['fr', 'Votre commande a été annulée.'],
  ['fr', 'Je n’ai rien trouvé.'],
  ['pt', 'O seu pedido foi enviado.'],
  ['it', 'Il tuo ordine è stato spedito.'],
  ['nl', 'Uw bestelling is verzonden.'],
  ['pl', 'To zamówienie zostało wysłane.'],
  ['cs', 'Vaše objednávka byla odeslána.'],
  ['tr', 'Siparişiniz kargoya verildi.'],
  ['sv', 'Din beställning har skickats i dag och är på väg.'],
  ['fi', 'Tilauksesi on lähetetty tänään.'],
  ['vi', 'Đơn hàng của bạn đã được gửi.'],
  ['zh', '已发货。'],
  ['ja', '注文は昨日東京物流倉庫から発送済です。'],
  ['ko', '주문이 발송되었습니다.'],
  ['ru', 'Ваш заказ был отправлен вчера.'],
  ['uk', 'Ваше замовлення відправлено.'],
  ['ar', 'تم شحن طلبك.'],
  ['fa', 'سفارش شما ارسال شد.'],
  ['hi', 'आपका ऑर्डर भेज दिया गया है।'],
  ['th', 'จัดส่งสินค้าแล้ว'],
])('knows %s from one sentence: %s', (code, text) => {
  expect(identifyLanguage(text)).toBe(code)
})

test.each([
  ['en', 'Inès de Valmont is a painter.'],
  ['en', 'Shipped from 北京朝阳区 yesterday morning.'],
  ['en', 'José Muñoz flew to São Paulo with La Casa De Papel.'],
  ['en', 'He wrote "je ne sais pas ce que vous voulez" on it.'],
  ['zh', '您的订单 A-1001 已由 The Post Office 发出。'],
  ['zh', '请运行 npm install left-pad 命令。'],
  ['de', 'Der Fehler lautet "the file was not found on the server".'],
  ['es', 'Aquí está:\n```js\nif (this.is) for (const a of the) do_it()\n```'],
  ['fr', '"Votre commande est en route."'],
])('sees %s past a name, a quotation or code: %s', (code, text) => {
  expect(identifyLanguage(text)).toBe(code)
})

test.each([
  '',
  'OK',
  '42',
  'A-1001',
  'v3',
  'No.',
  'Paris',
  '{"note": "it is on the way"}',
  'https://a.org/the/and',
  '👍',
])('sees no language in %j', (text) => {
  expect(identifyLanguage(text)).toBeUndefined()
})
